//! How a file's text is stored.

const MARK: char = '\u{feff}';

/// A byte-order mark tells which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Encoding {
    Utf8,
    MarkedUtf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The text without its mark. What is not valid becomes U+0000, which no text has.
    pub(crate) fn decode(bytes: Vec<u8>) -> (String, Self) {
        let utf8 = |bytes: &[u8]| {
            bytes.utf8_chunks().flat_map(|it| [it.valid(), if it.invalid().is_empty() { "" } else { "\0" }]).collect()
        };
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let units = bytes.chunks(2).map(|pair| pair.try_into().map_or(0, unit));
            char::decode_utf16(units).map(Result::unwrap_or_default).collect()
        };
        match &bytes[..] {
            [0xef, 0xbb, 0xbf, rest @ ..] => (utf8(rest), Self::MarkedUtf8),
            [0xff, 0xfe, rest @ ..] => (utf16(rest, u16::from_le_bytes), Self::Utf16Le),
            [0xfe, 0xff, rest @ ..] => (utf16(rest, u16::from_be_bytes), Self::Utf16Be),
            _ => (String::from_utf8(bytes).unwrap_or_else(|invalid| utf8(invalid.as_bytes())), Self::Utf8),
        }
    }

    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let marked = format!("{MARK}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::MarkedUtf8 => marked.into(),
            Self::Utf16Le => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub(super) fn name(self) -> &'static str {
        ["UTF-8", "UTF-8", "UTF-16LE", "UTF-16BE"][self as usize]
    }
}
