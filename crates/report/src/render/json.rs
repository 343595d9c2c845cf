use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::Error;
use crate::text::is_hazard;

/// The version of every JSON document's layout. Keys may be added without raising it.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema: u32,
    #[serde(flatten)]
    results: &'a T,
}

/// `results`, which must serialize as an object, with `"schema": 1` as its first key.
pub fn json(results: &impl Serialize) -> Result<String, Error> {
    let mut text = Vec::new();
    write_json(results, &mut text).map_err(serde_json::Error::io)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Writes [`json`] as it is made, without holding all of it.
pub fn write_json(results: &impl Serialize, out: impl Write) -> io::Result<()> {
    let mut out = Harmless(BufWriter::with_capacity(64 << 10, out));
    serde_json::to_writer_pretty(&mut out, &Envelope { schema: SCHEMA, results })?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Escapes what JSON lets stand raw inside a string, where it would still reach a terminal.
/// `serde_json` never splits a character between two writes.
struct Harmless<W>(W);

impl<W: Write> Write for Harmless<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const DELETE: u8 = 0x7f;
        if bytes.iter().all(|&byte| byte < DELETE) {
            return self.0.write(bytes);
        }
        for c in String::from_utf8_lossy(bytes).chars() {
            if is_hazard(c) {
                write!(self.0, "\\u{:04x}", u32::from(c))?;
            } else {
                self.0.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
