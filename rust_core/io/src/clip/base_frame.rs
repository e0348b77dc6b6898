//! Finds the frame that moves with the robot, by its usual names in the robot's transforms.

/// Best first. Each may follow a namespace, as in `robot1/base_link`.
const NAMES: [&str; 5] = ["base_link", "base_footprint", "base", "body", "pelvis"];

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

    pub fn consider(&mut self, name: &str) {
        let Some(rank) = NAMES.iter().position(|usual| name.rsplit('/').next() == Some(usual)) else { return };
        match &self.best {
            Some((best, known)) if rank >= *best => self.is_ambiguous |= rank == *best && known != name,
            _ => *self = Self { best: Some((rank, name.to_owned())), is_ambiguous: false },
        }
    }
}
