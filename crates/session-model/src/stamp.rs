//! Telling that a file has not changed, without reading it.
//!
//! Any write moves a file's change time, which no program can set back. But the file system's clock
//! ticks coarsely, so a second write may get the time of the first:
//!
//! ```text
//!           one tick
//! ──────├──────────────────────┤──────────────>
//!         write   read   write   settled: any later write changes the stamp
//! ```
//!
//! So a stamp vouches only for what was read after it had settled.

use std::fs::Metadata;
use std::time::SystemTime;

use crate::Identity;

/// One state of a file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp {
    pub(crate) identity: Identity,
    pub(crate) settles: SystemTime,
}

impl Stamp {
    /// Longer than the tick of any file system that keeps fractions of a second.
    pub(crate) const FINE_TICK: std::time::Duration = std::time::Duration::from_millis(30);

    /// None for a pipe, a device or a folder.
    #[cfg(unix)]
    pub(crate) fn of(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;

        let times = [(file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec())];
        let numbers = times.iter().flat_map(|&(seconds, nanos)| [seconds as u64, nanos as u64]);
        let numbers = numbers.chain([file.dev(), file.ino(), file.len()]);
        let [modified, changed] = times.map(|(seconds, nanos)| end_of_tick(seconds, nanos));
        file.is_file().then_some(Self {
            identity: numbers.fold(Identity::default(), Identity::and_number),
            settles: modified?.max(changed?),
        })
    }

    /// There is no change time here, and a copy can keep the other times.
    #[cfg(not(unix))]
    pub(crate) fn of(_: &Metadata) -> Option<Self> {
        None
    }
}

#[cfg(unix)]
fn end_of_tick(seconds: i64, nanos: i64) -> Option<SystemTime> {
    /// FAT keeps times to two seconds.
    const COARSE_TICK_SECONDS: u64 = 2;
    let seconds = seconds.max(0) as u64 + if nanos == 0 { COARSE_TICK_SECONDS } else { 0 };
    let time = std::time::Duration::new(seconds, nanos.try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(time + Stamp::FINE_TICK)
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_time_in_whole_seconds_takes_seconds_to_settle() {
        let at = |millis| Some(SystemTime::UNIX_EPOCH + Duration::from_millis(millis));
        assert_eq!(end_of_tick(100, 5_000_000), at(100_035));
        assert_eq!(end_of_tick(100, 0), at(102_030));
    }
}
