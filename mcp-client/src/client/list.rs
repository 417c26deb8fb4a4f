//! Follows pages to the end of a list.

use super::{Client, flight::Flight};
use crate::link::{Access, Freshness, Outbound, Session};
use crate::{Error, ErrorKind, Listing, Operation, Result, SetAside, ToolSpec};
use foldhash::HashSet;
use futures::future::BoxFuture;
use mcp_protocol::jsonrpc::{Response, ResponseError, RpcError};
use mcp_protocol::model::{Listed, Outcome, Page, Prompt, Resource, ResourceTemplate, ServerCapabilities, Tool};
use mcp_protocol::{Json, Object, excerpt};

impl Client {
    /// Every tool. A server that does not advertise tools is not asked, and has none; so too for the other lists.
    pub fn list_tools(&self) -> Operation<Listing<ToolSpec>> {
        self.operation("listing tools".into(), |flight| flight.list_tools(flight.options().uncached))
    }

    /// Every resource.
    #[inline]
    pub fn list_resources(&self) -> Operation<Listing<Resource>> {
        self.list("listing resources", |offers| offers.resources.is_some())
    }

    /// Every resource template.
    #[inline]
    pub fn list_resource_templates(&self) -> Operation<Listing<ResourceTemplate>> {
        self.list("listing resource templates", |offers| offers.resources.is_some())
    }

    /// Every prompt.
    #[inline]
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
                flight.list(&session, is_offered, flight.options().uncached, Ok, T::key).await
            })
        })
    }
}

impl Flight {
    pub(super) fn list_tools(&self, uncached: bool) -> BoxFuture<'_, Result<Listing<ToolSpec>>> {
        Box::pin(async move {
            let session = self.link.session().await?;
            let mirrors_headers = session.version().is_modern() && session.transport.mirrors_headers();
            // Most tools are as they were. Keeping the old ones shares their memory and their compiled schemas.
            let old = session.tools.lock().clone().unwrap_or_default();
            let prepare = |tool: Tool| match old.find(&tool.name).filter(|old| ***old == tool) {
                Some(unchanged) => Ok(unchanged.clone()),
                None => ToolSpec::listed(tool, mirrors_headers).map_err(|(name, why)| SetAside::new(&name, why)),
            };
            let tools = self.list(&session, |offers| offers.tools.is_some(), uncached, prepare, |it| &it.name).await?;
            let tools = if *old == *tools && old.set_aside() == tools.set_aside() { old } else { tools };
            Ok(session.tools.lock().insert(tools).clone())
        })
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
        prepare: impl Fn(T) -> Result<U, SetAside> + Sync,
        key: fn(&U) -> &str,
    ) -> Result<Listing<U>> {
        if !session.offers(is_offered) {
            return Ok(Listing::default());
        }
        let access = self.cache_access(session, T::METHOD, "");
        if let Some(cached) = session.cache.get(&access).filter(|_| !uncached) {
            return Ok(cached);
        }
        let mut entries = Vec::new();
        let mut read = |response: &Response, earlier| {
            let (page, items) = Page::read(response, &|item| usable(item).and_then(&prepare))?;
            entries.truncate(earlier);
            entries.extend(items);
            Ok((page, entries.len()))
        };
        let (count, freshness) = self.all_pages(session, T::METHOD, &mut read).await?;
        entries.truncate(count);
        let listing = without_repeats(entries, key);
        for set_aside in listing.set_aside() {
            tracing::warn!("server {:?}: {}", self.context().name, self.context().secrets.mask(&set_aside.to_string()));
        }
        if let Some(freshness) = freshness {
            session.cache.put(access, &listing, freshness);
        }
        Ok(listing)
    }

    /// Has `read` take in each page. Returns how many of the items belong to the list, and how fresh it is.
    async fn all_pages(
        &self,
        session: &Session,
        method: &'static str,
        read: &mut PageReader<'_>,
    ) -> Result<(usize, Option<Freshness>)> {
        let settings = &self.context().settings;
        let (mut count, mut freshness, mut bytes) = (0, None::<Freshness>, 0);
        let (mut cursors, mut params) = (HashSet::<String>::default(), Object::new());
        loop {
            let (mut page, mut total) = (Page::default(), count);
            let mut read = |response: &Response| {
                (page, total) = read(response, count)?;
                Ok(page.result_type())
            };
            let size = match self.converse_apart(&mut Outbound::read(method, params), &mut read).await {
                // It advertises what it lacks.
                Err(error) if cursors.is_empty() && is_unknown_method(&error) => return Ok((0, None)),
                size => size?,
            };
            self.progress();
            // An empty cursor is a valid one in 2026-07-28, but many servers mean "no more" by it.
            if cursors.contains("") && page.next_cursor.as_ref().is_some_and(|next| cursors.contains(next)) {
                return Ok((count, freshness));
            }
            let fresh = Freshness::new(page.ttl_ms, page.cache_scope.as_ref(), size);
            freshness = Some(freshness.map_or(fresh, |earlier| earlier.and(fresh)));
            (count, bytes) = (total, bytes + size);
            within(count, settings.max_list_items, "items", "max_list_items")?;
            within(bytes, settings.max_list_bytes, "bytes", "max_list_bytes")?;
            let Some(cursor) = page.next_cursor.filter(|cursor| session.version().is_modern() || !cursor.is_empty())
            else {
                return Ok((count, freshness));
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

/// Given a response and the number of items on earlier pages, keeps its items after those. Gives the new number.
type PageReader<'a> = dyn FnMut(&Response, usize) -> Result<(Page, usize), ResponseError> + Send + 'a;

pub(super) fn is_unknown_method(error: &Error) -> bool {
    error.rpc_error().is_some_and(|rpc| rpc.code == RpcError::METHOD_NOT_FOUND)
}

fn within(count: usize, most: usize, unit: &str, setting: &str) -> Result<()> {
    let error = || Error::new(ErrorKind::Limit, format!("the list has more than {most} {unit}"));
    if count <= most { Ok(()) } else { Err(error().with_hint(format_args!("raise {setting} if that is expected"))) }
}

fn usable<T: Listed>(item: Result<T, Json>) -> Result<T, SetAside> {
    let item = item.map_err(|json| SetAside::new(json.as_str(), "it cannot be read"))?;
    match item.key().is_empty().then_some("it has no name").or_else(|| item.defect()) {
        Some(defect) => Err(SetAside::new(item.key(), defect)),
        None => Ok(item),
    }
}

fn without_repeats<U>(entries: Vec<Result<U, SetAside>>, key: fn(&U) -> &str) -> Listing<U> {
    let mut seen = HashSet::with_capacity_and_hasher(entries.len(), Default::default());
    let repeats: Vec<_> =
        entries.iter().map(|entry| entry.as_ref().is_ok_and(|item| !seen.insert(key(item)))).collect();
    let (mut items, mut set_aside) = (Vec::with_capacity(entries.len()), Vec::new());
    for (entry, is_repeat) in entries.into_iter().zip(repeats) {
        match entry {
            Ok(item) if is_repeat => set_aside.push(SetAside::new(key(&item), "it is listed twice")),
            Ok(item) => items.push(item),
            Err(reason) => set_aside.push(reason),
        }
    }
    Listing::new(items, set_aside)
}
