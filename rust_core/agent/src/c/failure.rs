//! A failure as a code, and as text that this thread keeps without allocating.

use std::{
    cell::Cell,
    ffi::{c_char, c_int},
    io::Write as _,
};

use backtrail_io::decision_log::Error;

const MOST_BYTES: usize = 1024;

thread_local! {
    static LAST: Cell<[u8; MOST_BYTES]> = const { Cell::new([0; MOST_BYTES]) };
}

/// Each of the first four names an argument or a field.
pub enum Failure {
    Null(&'static str),
    Size(&'static str),
    Text(&'static str),
    Count(&'static str),
    Log(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Log(error)
    }
}

#[inline]
pub fn result(call: impl FnOnce() -> Result<(), Failure>) -> c_int {
    call().map_or_else(|failure| keep(&failure), |()| 0)
}

#[cold]
fn keep(failure: &Failure) -> c_int {
    let mut text = [0; MOST_BYTES];
    let mut room = &mut text[..MOST_BYTES - 1];
    let written = match failure {
        Failure::Null(name) => write!(room, "`{name}` is NULL. Give one."),
        Failure::Size(name) => {
            write!(room, "`{name}` has the wrong size. Start it from its _INIT, with the header of this library.")
        }
        Failure::Text(name) => write!(room, "`{name}` is not UTF-8. Convert it."),
        Failure::Count(name) => write!(room, "The count of `{name}` is more than memory holds. Check it."),
        Failure::Log(error) => write!(room, "{error}"),
    };
    if let (Err(_), Err(cut)) = (written, str::from_utf8(&text)) {
        text[cut.valid_up_to()] = 0;
    }
    LAST.set(text);
    match failure {
        Failure::Log(Error::Forked) => 2,
        Failure::Log(Error::Undelivered { .. }) => 3,
        Failure::Log(Error::Refused(_)) => 4,
        _ => 1,
    }
}

pub fn last() -> *const c_char {
    LAST.with(|text| text.as_ptr().cast_const().cast())
}
