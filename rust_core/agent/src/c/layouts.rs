//! The header's structs, and reading what their pointers name.

use std::ffi::{CStr, c_char};

use super::failure::Failure;

#[repr(C)]
pub struct Options {
    size: usize,
    pub(super) server: *const c_char,
    pub(super) token: *const c_char,
    pub(super) ca_file: *const c_char,
    pub(super) capacity: usize,
    pub(super) max_action: usize,
    pub(super) max_pointer_bytes: usize,
}

#[repr(C)]
pub struct Step {
    size: usize,
    pub(super) episode: *const c_char,
    pub(super) index: u64,
    pub(super) context: u64,
    pub(super) inference_us: u64,
    pub(super) action: *const f64,
    pub(super) action_count: usize,
    pub(super) pointers: *const *const c_char,
    pub(super) pointer_count: usize,
    pub(super) confidence: f64,
    pub(super) time_ns: i64,
    /// C's `bool`, read as a byte so that no value is undefined.
    pub(super) has_confidence: u8,
    pub(super) has_time: u8,
}

#[repr(C)]
pub struct Outcome {
    size: usize,
    pub(super) kind: *const c_char,
    pub(super) decision_id: *const c_char,
    pub(super) note: *const c_char,
    pub(super) time_ns: i64,
    pub(super) has_time: u8,
}

/// `given` is null, or one of the structs above, which begin with their size.
pub unsafe fn whole<'a, T>(given: *const T, name: &'static str) -> Result<&'a T, Failure> {
    match unsafe { given.cast::<usize>().as_ref() } {
        None => Err(Failure::Null(name)),
        Some(&size) if size != size_of::<T>() => Err(Failure::Size(name)),
        Some(_) => Ok(unsafe { &*given }),
    }
}

/// `given` is null, or a C string that outlives the call.
pub unsafe fn text<'a>(given: *const c_char, name: &'static str) -> Result<&'a str, Failure> {
    if given.is_null() { Ok("") } else { unsafe { CStr::from_ptr(given) }.to_str().map_err(|_| Failure::Text(name)) }
}

/// `first` is null, or has `count` elements that outlive the call.
pub unsafe fn array<'a, T>(first: *const T, count: usize, name: &'static str) -> Result<&'a [T], Failure> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Failure::Null(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(Failure::Count(name)),
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}
