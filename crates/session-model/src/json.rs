//! A view of one parsed line.

use serde::{Serialize, Serializer};
use simd_json::{Node, StaticNode};

use crate::{Identity, Millis, Timestamp};

/// A JSON value that borrows from the line it was read from.
///
/// Looking for something that is not there gives `null`, so lookups chain:
/// `value.get("a").get("b").str()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a [Node<'a>]);

impl<'a> Json<'a> {
    /// `null`.
    pub const NULL: Self = Self(&[]);

    pub(crate) fn new(nodes: &'a [Node<'a>]) -> Self {
        Self(nodes)
    }

    /// The member `key` of an object.
    #[inline]
    pub fn get(self, key: &str) -> Self {
        self.members().find(|(name, _)| *name == key).map_or(Self::NULL, |(_, value)| value)
    }

    /// Several members of an object, in one pass over it.
    #[inline(always)]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut found = [Self::NULL; N];
        for (name, value) in self.members() {
            if let Some(index) = keys.iter().position(|key| *key == name) {
                found[index] = value;
            }
        }
        found
    }

    /// The members of an object, in the order written.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut rest = match self.0 {
            [Node::Object { .. }, rest @ ..] => rest,
            _ => &[],
        };
        std::iter::from_fn(move || {
            let [Node::String(name), tail @ ..] = rest else { return None };
            rest = tail;
            Some((*name, Self::take(&mut rest)?))
        })
    }

    /// The items of an array.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = match self.0 {
            [Node::Array { .. }, rest @ ..] => rest,
            _ => &[],
        };
        std::iter::from_fn(move || Self::take(&mut rest))
    }

    #[inline]
    fn take(nodes: &mut &'a [Node<'a>]) -> Option<Self> {
        let length = match nodes.first()? {
            Node::Object { count, .. } | Node::Array { count, .. } => count + 1,
            Node::String(_) | Node::Static(_) => 1,
        };
        nodes.split_off(..length).map(Self)
    }

    /// Every string at any depth, keys included.
    pub fn strings(self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|node| match node {
            Node::String(text) => Some(*text),
            _ => None,
        })
    }

    /// The text, if this is a string.
    #[inline]
    pub fn str(self) -> Option<&'a str> {
        match self.0 {
            [Node::String(text)] => Some(text),
            _ => None,
        }
    }

    /// The text, or nothing if this is no string.
    #[inline]
    pub fn text(self) -> &'a str {
        self.str().unwrap_or_default()
    }

    /// The value, if this is a number.
    #[inline]
    pub fn f64(self) -> Option<f64> {
        match self.0 {
            [Node::Static(StaticNode::F64(n))] => Some(*n),
            [Node::Static(StaticNode::U64(n))] => Some(*n as f64),
            [Node::Static(StaticNode::I64(n))] => Some(*n as f64),
            _ => None,
        }
    }

    /// The value, rounded, if this is a number that is not negative.
    #[inline]
    pub fn u64(self) -> Option<u64> {
        match self.0 {
            [Node::Static(StaticNode::U64(n))] => Some(*n),
            [Node::Static(StaticNode::I64(n))] => u64::try_from(*n).ok(),
            [Node::Static(StaticNode::F64(n))] if *n >= 0.0 => Some(n.round() as u64),
            _ => None,
        }
    }

    /// The value, if this is `true` or `false`.
    #[inline]
    pub fn bool(self) -> Option<bool> {
        match self.0 {
            [Node::Static(StaticNode::Bool(value))] => Some(*value),
            _ => None,
        }
    }

    /// Whether this is `true`.
    #[inline]
    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// Whether this is present and not `null`.
    #[inline]
    pub fn exists(self) -> bool {
        !matches!(self.0, [] | [Node::Static(StaticNode::Null)])
    }

    /// This, or `other` if this is `null`.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    /// A count that fits in `T`, or else zero.
    #[inline]
    pub(crate) fn count<T: TryFrom<u64> + Default>(self) -> T {
        self.u64().and_then(|count| count.try_into().ok()).unwrap_or_default()
    }

    pub(crate) fn millis(self) -> Option<Millis> {
        self.u64().map(Millis)
    }

    /// An RFC 3339 string, or milliseconds since the Unix epoch.
    pub(crate) fn timestamp(self) -> Option<Timestamp> {
        match self.str() {
            Some(text) => Timestamp::parse(text),
            None => Some(Timestamp::MIN + self.millis()?),
        }
    }

    /// A hash that is equal for values that differ only in key order and in `null` members.
    pub fn fingerprint(self) -> Identity {
        match self.0.first() {
            Some(Node::Object { .. }) => Identity::of_unordered(
                self.members()
                    .filter(|(_, value)| value.exists())
                    .map(|(name, value)| value.fingerprint().and(name)),
            ),
            Some(Node::Array { .. }) => {
                self.items().fold(Identity::of("[]"), |hash, item| hash.join(item.fingerprint()))
            }
            Some(Node::String(text)) => Identity::of(text),
            _ => match self.f64() {
                Some(number) => Identity::of("number").and_number(number.to_bits()),
                None => Identity::of("literal").and_number(self.bool().map_or(2, u64::from)),
            },
        }
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.first() {
            Some(Node::Object { .. }) => serializer.collect_map(self.members()),
            Some(Node::Array { .. }) => serializer.collect_seq(self.items()),
            Some(Node::String(text)) => serializer.serialize_str(text),
            Some(Node::Static(StaticNode::Bool(value))) => serializer.serialize_bool(*value),
            Some(Node::Static(StaticNode::F64(n))) => serializer.serialize_f64(*n),
            Some(Node::Static(StaticNode::I64(n))) => serializer.serialize_i64(*n),
            Some(Node::Static(StaticNode::U64(n))) => serializer.serialize_u64(*n),
            _ => serializer.serialize_unit(),
        }
    }
}

/// Writes compact JSON.
impl std::fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| std::fmt::Error)?)
    }
}
