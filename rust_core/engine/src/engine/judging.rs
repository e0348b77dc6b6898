//! Asks the robot type's success rule about each task that is said to have succeeded, and about whole episodes.

use super::Engine;
use crate::{
    config::robot_type::SUCCESS_RULE,
    contract::{Judgement, Outcome, Success},
};

impl Engine {
    /// Notes the rule's answer to a message of `topic`, since a success may be bound or reported later.
    #[inline]
    pub(super) fn note_answer(&mut self, topic: usize, time_ns: i64) {
        if let Some(rule) = self.config.robot_type.success.as_ref().filter(|rule| rule.topic == topic) {
            let answer = self.memory.scope(&self.topics, time_ns).truth(&rule.condition);
            self.answers.push(time_ns, &[answer.map_or(f64::NAN, f64::from)]);
        }
    }

    /// By the last answer inside the stretch. An earlier one was about some other task.
    pub(super) fn judged(&self, mut success: Success) -> Success {
        if self.config.robot_type.success.is_some() {
            let end_ns = success.outcome.as_ref().map_or(0, |outcome| outcome.time_ns);
            let last = self.answers.between(success.start_ns..end_ns + 1).next_back();
            success.set_judgement(match last.map(|row| self.answers.value(row, 0)) {
                Some(1.0) => Judgement::Success,
                Some(0.0) => Judgement::NoSuccess,
                _ => Judgement::Unknown,
            });
        }
        success
    }

    /// A recording or an episode is over. It is one task, unless a rule says where tasks end or it is only a clip.
    pub fn judge_episode(&mut self) {
        let Some(rule) = &self.config.robot_type.success else { return };
        let has_tasks = self.config.rules.iter().any(|rule| rule.kind == "task_success");
        if has_tasks || self.ledger.fingerprint.is_some() || self.pace.messages == 0 {
            return;
        }
        let time_ns = self.pace.last_ns;
        let outcome = Outcome {
            kind: "task_success".into(),
            topic: self.topics[rule.topic].name.clone(),
            time_ns,
            rule: SUCCESS_RULE.into(),
            condition: rule.when.clone(),
            ..Outcome::default()
        };
        let id = self.id(SUCCESS_RULE, time_ns, self.context.origin.clock_jumps > 0);
        let success = self.judged(self.success(id, outcome, self.pace.start_ns, Vec::new()));
        self.successes.hold(success);
    }
}
