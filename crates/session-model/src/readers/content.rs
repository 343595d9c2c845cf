use std::borrow::Cow;

use crate::Json;

/// The text of a message: a string, or its text blocks joined by newlines.
#[inline]
pub(super) fn text_of(content: Json<'_>) -> Cow<'_, str> {
    if let Some(text) = content.str() {
        return text.into();
    }
    join(content.items().filter_map(|block| block.get("text").str()))
}

#[inline]
pub(super) fn join<'a>(mut parts: impl Iterator<Item = &'a str>) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(parts.next().unwrap_or_default());
    for part in parts {
        text.to_mut().extend(["\n", part]);
    }
    text
}

/// The text inside the first `<tag>` element.
pub(super) fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, inside) = text.split_once(&format!("<{tag}>"))?;
    inside.split_once(&format!("</{tag}>")).map(|(inside, _)| inside)
}

#[inline]
pub(super) fn starts_with_any(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.starts_with(opening))
}

/// How many blocks of a message have no text: images, documents and loaded tools.
#[inline]
pub(super) fn media_in(content: Json<'_>) -> u8 {
    let is_media = |block: &Json<'_>| {
        matches!(
            block.get("type").text(),
            "image" | "input_image" | "document" | "input_file" | "tool_reference"
        )
    };
    content.items().filter(is_media).count().try_into().unwrap_or(u8::MAX)
}

/// The size of all the text of a message.
pub(super) fn size_of_text(content: Json<'_>) -> usize {
    content.text().len()
        + content.items().map(|block| block.get("text").text().len()).sum::<usize>()
}
