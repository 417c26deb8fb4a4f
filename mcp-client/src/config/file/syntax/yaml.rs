//! YAML, from a parser's events: only those tell `1.10` from `1.1`.

use super::mistake::{Mistake, too_deep};
use crate::config::file::tree::{MAX_DEPTH, Member, Node};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use std::collections::{HashMap, HashSet};

/// What aliases may add to a document, so that a few lines cannot stand for gigabytes.
const MAX_ALIASED_BYTES: usize = 32 << 20;
/// What a value counts for, besides its text.
const NODE_BYTES: usize = 32;

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let mut reader =
        Reader { text, events: Parser::new_from_str(text), at: Marker::default(), anchors: HashMap::new(), aliased: 0 };
    let mut document = Node::Null;
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(document),
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            event => {
                let (start, node) = (reader.at, reader.value(event, 0)?.node);
                if document.is_null() {
                    document = node;
                } else if !node.is_null() {
                    reader.at = start;
                    return Err(reader.mistake("a second YAML document starts here; give each its own file"));
                }
            }
        }
    }
}

/// The contents of a list or map, each with where it starts.
type Items = Vec<(Marker, Node)>;

/// A node, with its size and height as if its aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    height: usize,
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    at: Marker,
    anchors: HashMap<usize, Measured>,
    aliased: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>, Mistake> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.at = span.start;
                Ok(event)
            }
            Some(Err(error)) => {
                self.at = *error.marker();
                Err(self.mistake(error.info()))
            }
            None => Ok(Event::StreamEnd),
        }
    }

    fn mistake(&self, what: impl Into<String>) -> Mistake {
        Mistake::new(self.text, self.at.line(), self.at.col() + 1, what.into())
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Measured, Mistake> {
        let (anchor, measured) = match event {
            Event::Alias(anchor) => return self.alias(anchor, depth),
            Event::Scalar(.., Some(tag)) | Event::SequenceStart(_, Some(tag)) | Event::MappingStart(_, Some(tag))
                if !Tag::is_yaml_core_schema(&tag) =>
            {
                return Err(self.mistake("YAML tags are not supported; quote a value that starts with `!`"));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let node = match style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str") {
                    true if text.is_empty() => Node::Null,
                    true => Node::Bare(text.as_ref().into()),
                    false => Node::Quoted(text.as_ref().into()),
                };
                (anchor, Measured { node, bytes: NODE_BYTES + text.len(), height: 0 })
            }
            _ if depth >= MAX_DEPTH => return Err(self.mistake(too_deep())),
            Event::SequenceStart(anchor, _) => (anchor, self.collection(depth, |_, items| Ok(list(items)))?),
            Event::MappingStart(anchor, _) => (anchor, self.collection(depth, Self::map)?),
            _ => return Err(self.mistake("expected a value")),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        Ok(measured)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Measured, Mistake> {
        let target =
            self.anchors.get(&anchor).cloned().ok_or_else(|| self.mistake("this alias is inside its own anchor"))?;
        self.aliased += target.bytes;
        if self.aliased > MAX_ALIASED_BYTES {
            return Err(self.mistake(format!("aliases add more than the limit of {} MiB", MAX_ALIASED_BYTES >> 20)));
        }
        if depth + target.height > MAX_DEPTH { Err(self.mistake(too_deep())) } else { Ok(target) }
    }

    fn collection(
        &mut self,
        depth: usize,
        build: fn(&mut Self, Items) -> Result<Node, Mistake>,
    ) -> Result<Measured, Mistake> {
        let (mut items, mut bytes, mut height) = (Vec::new(), NODE_BYTES, 1);
        loop {
            let event = self.next()?;
            if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                return Ok(Measured { node: build(self, items)?, bytes, height });
            }
            let (start, item) = (self.at, self.value(event, depth + 1)?);
            (bytes, height) = (bytes + item.bytes, height.max(item.height + 1));
            items.push((start, item.node));
        }
    }

    /// `items` are keys and values in turn. A map's own keys win over merged ones, and earlier merges over later.
    fn map(&mut self, items: Items) -> Result<Node, Mistake> {
        let pairs = items.as_chunks().0;
        let is_merge = |key: &Node| matches!(key, Node::Bare(text) if &**text == "<<");
        let (mut members, mut taken) = (Vec::with_capacity(pairs.len()), None::<HashSet<&str>>);
        for [(start, key), (_, value)] in pairs {
            self.at = *start;
            if !is_merge(key) {
                let key =
                    key.text().ok_or_else(|| self.mistake("a key must be text; quote a value that starts with `{`"))?;
                members.push(Member { key: key.into(), value: value.clone(), line: start.line() });
                continue;
            }
            let taken = taken.get_or_insert_with(|| pairs.iter().filter_map(|[(_, key), _]| key.text()).collect());
            for source in if let Node::List(sources) = value { sources } else { std::slice::from_ref(value) } {
                let Node::Map(merged) = source else { return Err(self.mistake("`<<` takes a map or a list of maps")) };
                members.extend(merged.iter().filter(|member| !taken.contains(&*member.key)).cloned());
                taken.extend(merged.iter().map(|member| &*member.key));
            }
        }
        Ok(Node::Map(members.into()))
    }
}

fn list(items: Items) -> Node {
    Node::List(items.into_iter().map(|(_, node)| node).collect())
}
