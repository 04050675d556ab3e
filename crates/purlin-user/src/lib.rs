//! Regions, counters and markers for Purlin, a performance tool for parallel programs.
//!
//! Nothing is linked. Under `purlin run -- ./app` the calls record; otherwise each costs a test
//! of a static.
//!
//! ```
//! let residual = purlin_user::Counter::<f64>::new("residual", "");
//! for step in 1..=10 {
//!     let _step = purlin_user::region("step");
//!     residual.record(1.0 / f64::from(step));
//! }
//! ```
//!
//! A text ends at a zero byte, and loses its trailing spaces.

mod api;

use api::{api, length};
use std::marker::PhantomData;
use std::panic::Location;

/// Keeps a guard on its thread.
type NotSend = PhantomData<*const ()>;

/// Whether Purlin is in this process.
#[inline]
pub fn is_measured() -> bool {
    api().is_some()
}

/// Enters the region `name`, until the result is dropped. Do not hold that across an `await`.
#[inline]
#[track_caller]
pub fn region(name: &str) -> Entered {
    Region::new(name).enter()
}

/// A region that has been looked up once, for a hot loop.
#[derive(Clone, Copy, Debug)]
pub struct Region(u32);

impl Region {
    /// The region `name` of the group `Application`. Its file and line are the first caller's.
    #[inline]
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self::in_group(name, "")
    }

    /// The same in another group.
    #[inline]
    #[track_caller]
    pub fn in_group(name: &str, group: &str) -> Self {
        let mut id = 0;
        if let Some(api) = api() {
            let (file, line) = (Location::caller().file(), Location::caller().line());
            let [a, b, c] = [name, group, file].map(str::as_ptr);
            // SAFETY: each text comes with its length.
            unsafe {
                (api.define)(a, b, c, &line, &mut id, length(name), length(group), length(file))
            };
        }
        Self(id)
    }

    /// Enters it, until the result is dropped.
    #[inline]
    pub fn enter(self) -> Entered {
        if self.0 != 0
            && let Some(api) = api()
        {
            (api.start)(self.0);
        }
        Entered(self.0, PhantomData)
    }
}

/// Leaves a region when it is dropped.
#[derive(Debug)]
#[must_use = "the region ends when this is dropped; bind it to a name such as `_region`"]
pub struct Entered(u32, NotSend);

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if self.0 != 0
            && let Some(api) = api()
        {
            (api.end)(self.0);
        }
    }
}

/// Switches this thread's recording off, until the result is dropped. It may be nested.
#[inline]
pub fn off() -> Off {
    let api = api().filter(|api| (api.is_on)() != 0);
    Off(api.map(|api| (api.off)()).is_some(), PhantomData)
}

/// Puts recording back as it was when it is dropped.
#[derive(Debug)]
#[must_use = "recording goes on when this is dropped; bind it to a name such as `_off`"]
pub struct Off(bool, NotSend);

impl Drop for Off {
    #[inline]
    fn drop(&mut self) {
        if let Some(api) = api().filter(|_| self.0) {
            (api.on)();
        }
    }
}

/// A type of a counter's values: `i64`, `u64`, `f32` or `f64`.
pub trait Value: sealed::Value {}

mod sealed {
    pub trait Value {
        const TYPE: i32;
        fn record(self, counter: u32);
    }
}

macro_rules! values {
    ($($type:ty = $number:literal by $function:ident),*) => {$(
        impl Value for $type {}
        impl sealed::Value for $type {
            const TYPE: i32 = $number;
            #[inline]
            fn record(self, counter: u32) {
                if let Some(api) = api() {
                    (api.$function)(counter, self);
                }
            }
        }
    )*};
}

values!(i64 = 1 by signed, u64 = 2 by unsigned, f32 = 3 by float, f64 = 4 by double);

/// A quantity that changes over time.
#[derive(Clone, Copy, Debug)]
pub struct Counter<T>(u32, PhantomData<T>);

impl<T: Value> Counter<T> {
    /// The counter `name` of the group `User`. The unit may be empty.
    pub fn new(name: &str, unit: &str) -> Self {
        const DEFAULT_GROUP: u32 = u32::MAX;
        let mut id = 0;
        if let Some(api) = api() {
            let (a, b) = (name.as_ptr(), unit.as_ptr());
            // SAFETY: each text comes with its length.
            unsafe {
                (api.define_counter)(
                    a,
                    b,
                    &T::TYPE,
                    &DEFAULT_GROUP,
                    &mut id,
                    length(name),
                    length(unit),
                )
            };
        }
        Self(id, PhantomData)
    }

    /// Records its value from now on.
    #[inline]
    pub fn record(&self, value: T) {
        value.record(self.0);
    }
}

/// How serious a [`marker`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Something failed.
    Error = 1,
    /// Something is doubtful.
    Warning = 2,
    /// Something is worth finding again.
    Hint = 3,
}

/// Marks this moment.
#[inline]
pub fn marker(severity: Severity, name: &str, text: &str) {
    if let Some(api) = api() {
        let mut id = 0;
        // SAFETY: each text comes with its length.
        unsafe {
            (api.define_marker)(name.as_ptr(), &(severity as i32), &mut id, length(name));
            (api.marker)(&id, text.as_ptr(), length(text));
        }
    }
}

/// Puts a comment at this moment.
#[inline]
pub fn comment(text: &str) {
    if let Some(api) = api() {
        // SAFETY: the text comes with its length.
        unsafe { (api.comment)(text.as_ptr(), length(text)) };
    }
}
