//! Finds the frame that moves with the robot, by its usual names in the robot's transforms.

use backtrail_engine::{
    decode::{Layout, Plan, Value, Values},
    message::Channel,
    rules::parse::field_name,
};

/// Best first. Each may follow a namespace, as in `robot1/base_link`.
const NAMES: [&str; 5] = ["base_link", "base_footprint", "base", "body", "pelvis"];
/// Every publisher of transforms has been heard within this many messages of a channel.
const MOST_READ: u32 = 2_000;

/// Reads the frames' names from one channel of transforms.
pub(crate) struct Frames {
    plan: Plan,
    names: [Values; 3],
    left: u32,
}

impl Frames {
    pub fn of(channel: &Channel) -> Option<Box<Self>> {
        let list = match channel.schema_name.rsplit(['/', '.']).next()? {
            "TFMessage" | "tfMessage" | "FrameTransforms" => "transforms[:].",
            "FrameTransform" => "",
            _ => return None,
        };
        let paths =
            ["child_frame_id", "header.frame_id", "parent_frame_id"].map(|end| field_name(&format!("{list}{end}")));
        let plan = Layout::new(channel).ok()?.plan(&paths);
        Some(Box::new(Self { plan, names: Default::default(), left: MOST_READ }))
    }
}

#[derive(Default)]
pub(crate) struct BaseFrame {
    /// Its place in [`NAMES`], and its whole name.
    best: Option<(usize, String)>,
    /// Two robots' frames fit equally well, and a marker on the wrong one would mislead.
    is_ambiguous: bool,
}

impl BaseFrame {
    pub fn name(&self) -> Option<&str> {
        self.best.as_ref().filter(|_| !self.is_ambiguous).map(|(_, name)| name.as_str())
    }

    /// Returns whether [`Self::name`] may have changed.
    pub fn read(&mut self, frames: &mut Frames, data: &[u8]) -> bool {
        if frames.left == 0 {
            return false;
        }
        frames.left -= 1;
        frames.plan.read(data, &mut frames.names).ok();
        let mut has_changed = false;
        for name in frames.names.iter().flat_map(Values::iter) {
            if let Value::Text(name) = name {
                has_changed |= self.consider(name.trim_start_matches('/'));
            }
        }
        has_changed
    }

    fn consider(&mut self, name: &str) -> bool {
        let Some(rank) = NAMES.iter().position(|usual| name.rsplit('/').next() == Some(usual)) else { return false };
        match &self.best {
            Some((best, known)) if rank == *best && known != name => !std::mem::replace(&mut self.is_ambiguous, true),
            Some((best, _)) if rank >= *best => false,
            _ => {
                *self = Self { best: Some((rank, name.to_owned())), is_ambiguous: false };
                true
            }
        }
    }
}
