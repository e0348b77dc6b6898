//! Reads a channel of transforms.

use backtrail_engine::{
    decode::{Layout, Plan, Values},
    frames::{POSE_FIELDS, Pose},
    message::Channel,
    rules::{features::transforms::links, parse::field_name},
};

/// Reads one channel of transforms, ROS's or Foxglove's.
pub(crate) struct Transforms {
    plan: Plan,
    /// The child, the parent, and [`POSE_FIELDS`].
    fields: [Values; 9],
}

impl Transforms {
    pub fn of(channel: &Channel) -> Option<Box<Self>> {
        let (list, parent, pose) = match channel.schema_name.rsplit(['/', '.']).next()? {
            "TFMessage" | "tfMessage" => ("transforms[:].", "header.frame_id", "transform."),
            "FrameTransforms" => ("transforms[:].", "parent_frame_id", ""),
            "FrameTransform" => ("", "parent_frame_id", ""),
            _ => return None,
        };
        let names = ["child_frame_id", parent].map(|name| format!("{list}{name}"));
        let paths = names.into_iter().chain(POSE_FIELDS.map(|name| format!("{list}{pose}{name}")));
        let paths: Vec<_> = paths.map(|path| field_name(&path)).collect();
        Some(Box::new(Self { plan: Layout::new(channel).ok()?.plan(&paths), fields: Default::default() }))
    }

    /// Each transform's child, parent and pose. One that is incomplete or not finite is left out.
    pub fn read(&mut self, data: &[u8]) -> impl Iterator<Item = (&str, &str, Pose)> {
        self.plan.read(data, &mut self.fields).ok();
        links(self.fields.each_ref())
    }
}
