//! The decision log for C. `include/backtrail.h` is its documentation, and says what each pointer must be.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod failure;
mod layouts;

use std::{ffi::c_char, ffi::c_int, ptr, time::Duration};

use backtrail_engine::decision_log::{MAX_POINTERS, within};
use backtrail_io::decision_log::{self, Decision, DecisionLog};
use failure::{Failure, result};
use layouts::{Options, Outcome, Step, array, text, whole};

unsafe fn opened<'a>(log: *const DecisionLog) -> Result<&'a DecisionLog, Failure> {
    unsafe { log.as_ref() }.ok_or(Failure::Null("log"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_open(options: *const Options, log: *mut *mut DecisionLog) -> c_int {
    result(|| unsafe {
        let out = ptr::NonNull::new(log).ok_or(Failure::Null("log"))?;
        out.write(ptr::null_mut());
        let mut settings = decision_log::Options::default();
        if !options.is_null() {
            let given = whole(options, "options")?;
            let stated = |given, name| text(given, name).map(|text| Some(text).filter(|text| !text.is_empty()));
            if let Some(server) = stated(given.server, "server")? {
                settings = settings.server(Some(server));
            }
            if let Some(token) = stated(given.token, "token")? {
                settings = settings.token(token);
            }
            if let Some(path) = stated(given.ca_file, "ca_file")? {
                settings = settings.ca_file(path);
            }
            if given.capacity > 0 {
                settings = settings.capacity(given.capacity);
            }
            if given.max_action > 0 {
                settings = settings.max_action(given.max_action);
            }
            if given.max_pointer_bytes > 0 {
                settings = settings.max_pointer_bytes(given.max_pointer_bytes);
            }
        }
        out.write(Box::into_raw(Box::new(DecisionLog::new(settings)?)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_register_context(
    log: *const DecisionLog,
    policy_version: *const c_char,
    model_hash: *const c_char,
    embodiment: *const c_char,
    task_id: *const c_char,
    context: *mut u64,
) -> c_int {
    result(|| unsafe {
        let out = ptr::NonNull::new(context).ok_or(Failure::Null("context"))?;
        let (policy_version, model_hash) = (text(policy_version, "policy_version")?, text(model_hash, "model_hash")?);
        let (embodiment, task_id) = (text(embodiment, "embodiment")?, text(task_id, "task_id")?);
        out.write(opened(log)?.register_context(policy_version, model_hash, embodiment, task_id)?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_log_step(log: *const DecisionLog, step: *const Step, id: *mut c_char) -> c_int {
    result(|| unsafe {
        if !id.is_null() {
            id.write(0);
        }
        let step = whole(step, "step")?;
        within("pointers", step.pointer_count, MAX_POINTERS, "Point to a folder or an index instead")?;
        let mut pointers = [""; MAX_POINTERS];
        for (slot, &given) in pointers.iter_mut().zip(array(step.pointers, step.pointer_count, "pointers")?) {
            *slot = text(given, "pointers")?;
        }
        let episode = text(step.episode, "episode")?;
        let mut decision = Decision::new(episode, step.index, step.context.into(), step.inference_us)
            .action(array(step.action, step.action_count, "action")?)
            .pointers(&pointers[..step.pointer_count]);
        if step.has_confidence != 0 {
            decision = decision.confidence(step.confidence);
        }
        if step.has_time != 0 {
            decision = decision.time_ns(step.time_ns);
        }
        let logged = opened(log)?.log_step(decision)?;
        if !id.is_null() {
            let bytes = logged.as_bytes();
            ptr::copy_nonoverlapping(bytes.as_ptr().cast(), id, bytes.len());
            id.add(bytes.len()).write(0);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_report(log: *const DecisionLog, outcome: *const Outcome) -> c_int {
    result(|| unsafe {
        let given = whole(outcome, "outcome")?;
        let outcome = decision_log::Outcome::new(text(given.kind, "kind")?)
            .decision_id(text(given.decision_id, "decision_id")?)
            .note(text(given.note, "note")?);
        Ok(opened(log)?.report(if given.has_time != 0 { outcome.time_ns(given.time_ns) } else { outcome })?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_dropped(log: *const DecisionLog) -> u64 {
    unsafe { opened(log) }.map_or(0, DecisionLog::dropped)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_flush(log: *const DecisionLog, timeout_ms: u32) -> c_int {
    result(|| Ok(unsafe { opened(log) }?.flush(Duration::from_millis(timeout_ms.into()))?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn backtrail_close(log: *mut DecisionLog, timeout_ms: u32) -> c_int {
    result(|| match log.is_null() {
        true => Ok(()),
        false => Ok(unsafe { Box::from_raw(log) }.close(Duration::from_millis(timeout_ms.into()))?),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn backtrail_error() -> *const c_char {
    failure::last()
}
