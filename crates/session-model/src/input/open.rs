use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Bytes;
use crate::discover::STDIN;

/// Opens a file, decompressed as its name says.
pub(crate) fn open<'a>(path: &Path, progress: &'a dyn Fn(Bytes)) -> io::Result<Box<dyn Read + 'a>> {
    if path == Path::new(STDIN) {
        return Ok(Box::new(io::stdin().lock()));
    }
    let file = Watched { file: File::open(path)?, progress };
    Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some("zst") => Box::new(zstd::Decoder::new(file)?),
        _ => Box::new(file),
    })
}

/// Gives UTF-8 without a byte order mark, also for the UTF-16 that PowerShell writes.
pub(crate) fn decode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

struct Watched<'a> {
    file: File,
    progress: &'a dyn Fn(Bytes),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&count| (self.progress)(Bytes(count as u64)))
    }
}
