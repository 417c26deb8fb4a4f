//! Follows pages to the end of a list.

use super::{Client, flight::Flight};
use crate::link::{Access, Freshness, Outbound, Session};
use crate::{Error, ErrorKind, Listing, Operation, Result, SetAside, ToolSpec};
use foldhash::HashSet;
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::model::{Entry, Listed, Page, Prompt, Resource, ResourceTemplate, ServerCapabilities, Tool};
use mcp_protocol::{Object, excerpt};

impl Client {
    /// Every tool. A server that does not advertise tools is not asked, and has none; so too for the other lists.
    pub fn list_tools(&self) -> Operation<Listing<ToolSpec>> {
        self.operation("listing tools".into(), |flight| Box::pin(flight.list_tools(flight.options().uncached)))
    }

    /// Every resource.
    pub fn list_resources(&self) -> Operation<Listing<Resource>> {
        self.list("listing resources", |offers| offers.resources.is_some())
    }

    /// Every resource template.
    pub fn list_resource_templates(&self) -> Operation<Listing<ResourceTemplate>> {
        self.list("listing resource templates", |offers| offers.resources.is_some())
    }

    /// Every prompt.
    pub fn list_prompts(&self) -> Operation<Listing<Prompt>> {
        self.list("listing prompts", |offers| offers.prompts.is_some())
    }

    pub(super) fn list<T: Listed>(
        &self,
        action: &str,
        is_offered: fn(&ServerCapabilities) -> bool,
    ) -> Operation<Listing<T>> {
        self.operation(action.into(), move |flight| {
            Box::pin(async move {
                let session = flight.link.session().await?;
                flight.list(&session, is_offered, flight.options().uncached, Ok).await
            })
        })
    }
}

impl Flight {
    pub(super) async fn list_tools(&self, uncached: bool) -> Result<Listing<ToolSpec>> {
        let session = self.link.session().await?;
        let mirrors_headers = session.version().is_modern() && session.transport.mirrors_headers();
        let prepare = |tool: Tool| ToolSpec::listed(tool, mirrors_headers);
        let tools = self.list(&session, |offers| offers.tools.is_some(), uncached, prepare).await?;
        // A list is usually unchanged. Keeping the old one then shares its memory and its compiled schemas.
        let old = session.tools.lock().clone();
        let tools = old.filter(|old| **old == *tools && old.set_aside() == tools.set_aside()).unwrap_or(tools);
        *session.tools.lock() = Some(tools.clone());
        Ok(tools)
    }

    pub(super) fn cache_access(&self, session: &Session, method: &'static str, uri: &str) -> Access {
        let options = self.options();
        let is_trace = |key| matches!(key, "traceparent" | "tracestate" | "baggage");
        let speaks_for_another = options.caller != 0 || !options.meta.iter().all(|(key, _)| is_trace(key));
        session.cache.access(method, uri, session.transport.credentials_epoch(), speaks_for_another)
    }

    async fn list<T: Listed, U: Send + Sync + 'static>(
        &self,
        session: &Session,
        is_offered: fn(&ServerCapabilities) -> bool,
        uncached: bool,
        prepare: impl Fn(T) -> Result<U, SetAside>,
    ) -> Result<Listing<U>> {
        if !session.offers(is_offered) {
            return Ok(Listing::default());
        }
        let access = self.cache_access(session, T::METHOD, "");
        if let Some(cached) = session.cache.get(&access).filter(|_| !uncached) {
            return Ok(cached);
        }
        let (entries, freshness) = self.all_pages::<T>().await?;
        let listing = sort_out(entries, prepare);
        for set_aside in listing.set_aside() {
            tracing::warn!("server {:?}: {}", self.context().name, self.context().secrets.mask(&set_aside.to_string()));
        }
        if let Some(freshness) = freshness {
            session.cache.put(access, &listing, freshness);
        }
        Ok(listing)
    }

    async fn all_pages<T: Listed>(&self) -> Result<(Vec<Entry<T>>, Option<Freshness>)> {
        let settings = &self.context().settings;
        let (mut entries, mut freshness, mut bytes) = (Vec::new(), None::<Freshness>, 0);
        let (mut cursors, mut params) = (HashSet::<String>::default(), Object::new());
        loop {
            let reply = match self.converse::<Page<T>>(&mut Outbound::read(T::METHOD, params)).await {
                // It advertises what it lacks.
                Err(error) if cursors.is_empty() && is_unknown_method(&error) => return Ok((entries, None)),
                reply => reply?,
            };
            self.progress();
            let (mut page, size) = (reply.value, reply.response.frame().len());
            // An empty cursor is a valid one in 2026-07-28, but many servers mean "no more" by it.
            if cursors.contains("") && page.next_cursor.as_ref().is_some_and(|next| cursors.contains(next)) {
                return Ok((entries, freshness));
            }
            let fresh = Freshness::new(page.ttl_ms, page.cache_scope.as_ref(), size);
            freshness = Some(freshness.map_or(fresh, |earlier| earlier.and(fresh)));
            bytes += size;
            if entries.is_empty() {
                entries = page.entries
            } else {
                entries.append(&mut page.entries)
            }
            within(entries.len(), settings.max_list_items, "items", "max_list_items")?;
            within(bytes, settings.max_list_bytes, "bytes", "max_list_bytes")?;
            let is_modern = reply.session.version().is_modern();
            let Some(cursor) = page.next_cursor.filter(|cursor| is_modern || !cursor.is_empty()) else {
                return Ok((entries, freshness));
            };
            params = Object::new().with("cursor", &cursor);
            if let Some(cursor) = cursors.replace(cursor) {
                let cause = format!("the list never ends: it repeats the cursor {:?}", excerpt(cursor.as_bytes()));
                return Err(Error::new(ErrorKind::Protocol, cause));
            }
            within(cursors.len() + 1, settings.max_list_pages, "pages", "max_list_pages")?;
        }
    }
}

pub(super) fn is_unknown_method(error: &Error) -> bool {
    error.rpc_error().is_some_and(|rpc| rpc.code == RpcError::METHOD_NOT_FOUND)
}

fn within(count: usize, most: usize, unit: &str, setting: &str) -> Result<()> {
    let error = || Error::new(ErrorKind::Limit, format!("the list has more than {most} {unit}"));
    if count <= most { Ok(()) } else { Err(error().with_hint(format_args!("raise {setting} if that is expected"))) }
}

/// Keeps the usable entries, and the reason for each of the others.
fn sort_out<T: Listed, U>(entries: Vec<Entry<T>>, prepare: impl Fn(T) -> Result<U, SetAside>) -> Listing<U> {
    let mut seen = HashSet::with_capacity_and_hasher(entries.len(), Default::default());
    let defects: Vec<_> = (entries.iter())
        .map(|entry| match entry {
            Entry::Read(item) if item.key().is_empty() => Some("it has no name"),
            Entry::Read(item) => item.defect().or_else(|| (!seen.insert(item.key())).then_some("it is listed twice")),
            Entry::Unreadable(_) => None,
        })
        .collect();
    let (mut items, mut set_aside) = (Vec::with_capacity(entries.len()), Vec::new());
    for (entry, defect) in entries.into_iter().zip(defects) {
        let outcome = match (entry, defect) {
            (Entry::Read(item), None) => prepare(item),
            (Entry::Read(item), Some(defect)) => Err(SetAside::new(item.key(), defect)),
            (Entry::Unreadable(json), _) => Err(SetAside::new(json.as_str(), "it cannot be read")),
        };
        match outcome {
            Ok(item) => items.push(item),
            Err(reason) => set_aside.push(reason),
        }
    }
    Listing::new(items, set_aside)
}
