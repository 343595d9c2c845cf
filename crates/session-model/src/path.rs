//! Paths as logs write them, on any platform.

/// Makes `resolved` the `path` as seen from `base`, with `/` between its parts and no `.` or `..` among them.
pub fn resolve(base: &str, path: &str, resolved: &mut String) {
    let is_absolute = path.starts_with(['/', '\\', '~']) || has_drive(path.as_bytes());
    let base = if is_absolute { "" } else { base };
    resolved.clear();
    if is_absolute && is_plain(path) {
        return resolved.push_str(path);
    }
    if is_plain(base) && base.starts_with('/') && is_plain(path) {
        return resolved.extend([base, "/", path]);
    }
    if (if base.is_empty() { path } else { base }).starts_with(['/', '\\']) {
        resolved.push('/');
    }
    for part in base.split(['/', '\\']).chain(path.split(['/', '\\'])) {
        let last = resolved.rfind('/').map_or(0, |slash| slash + 1);
        match part {
            "" | "." => {}
            ".." if !matches!(&resolved[last..], "" | "..") => {
                resolved.truncate(if last > 1 { last - 1 } else { last });
            }
            _ => resolved.extend([if last == resolved.len() { "" } else { "/" }, part]),
        }
    }
    if has_drive(resolved.as_bytes()) {
        resolved[..1].make_ascii_uppercase();
    }
}

/// Whether `path` is surely in its resolved form already, as nearly all are.
fn is_plain(path: &str) -> bool {
    let is_odd = |pair: &[u8]| matches!(pair, [b'/', b'/'] | [b'.', b'/'] | [_, b':' | b'\\']);
    // Without an early exit, this compiles to vector instructions.
    !path.as_bytes().windows(2).fold(false, |odd, pair| odd | is_odd(pair))
        && !path.is_empty()
        && !path.starts_with('\\')
        && !path.ends_with(['/', '.'])
}

/// Whether `path` begins as `C:` does.
pub fn has_drive(path: &[u8]) -> bool {
    matches!(path, [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Moves `folder` as `cd step` would. No system has a folder past 4,096 bytes, so that `cd` fails.
pub fn enter(folder: &mut String, step: &str, scratch: &mut String) {
    const LONGEST: usize = 4096;
    resolve(folder, step, scratch);
    if scratch.len() <= LONGEST {
        std::mem::swap(folder, scratch);
    }
}
