//! The resources of all servers, routed by who owns the URI.
//!
//! Any resource can be named as `weft://<server>/<uri>`. That is its exposed name when two servers list the same URI.

use super::merge::ask_each;
use super::{Exposed, Hub, Merged, connection::Connection, handle::not_found, member::Member, resolve::ambiguity};
use crate::operation::Options;
use crate::{Client, Listing, Operation, Result, Subscription};
use foldhash::HashMap;
use mcp_protocol::model::{Listed, ReadResourceResult, Resource, ResourceTemplate};
use std::sync::Arc;
use wildmatch::WildMatch;

type Lists = (Listing<Resource>, Listing<ResourceTemplate>);

impl Hub {
    /// The resources of every server that has started. One whose URI another server has too is exposed as
    /// `weft://<server>/<uri>`.
    #[inline]
    pub fn resources(&self) -> Operation<Merged<Resource>> {
        self.merged(Client::list_resources)
    }

    /// The resource templates of every server that has started, exposed as resources are.
    #[inline]
    pub fn resource_templates(&self) -> Operation<Merged<ResourceTemplate>> {
        self.merged(Client::list_resource_templates)
    }

    /// Reads a resource from the server that lists it, has a template for it, or is named by `weft://<server>/<uri>`.
    #[inline]
    pub fn read_resource(&self, uri: &str) -> Operation<ReadResourceResult> {
        let (hub, uri) = (self.clone(), uri.to_owned());
        Operation::new(async move |mut options| {
            let (member, own) = hub.locate_resource(&uri, &mut options).await?;
            let mut read = member.connection()?.client.read_resource(&own).run(options).await?;
            read.contents.iter_mut().for_each(|contents| contents.uri.insert_str(0, &uri[..uri.len() - own.len()]));
            Ok(read)
        })
    }

    /// Follows a resource, found as by [`read_resource`](Self::read_resource).
    #[inline]
    pub fn subscribe(&self, uri: &str) -> Operation<Subscription> {
        let (hub, uri) = (self.clone(), uri.to_owned());
        Operation::new(async move |mut options| {
            let (member, own) = hub.locate_resource(&uri, &mut options).await?;
            let subscription = member.connection()?.client.subscribe(&own).run(options).await?;
            let (view, head) = (hub.view, member.head.clone());
            let is_visible = move |part: &str| view.as_ref().is_none_or(|view| view.allows_resource(&head, part));
            Ok(subscription.exposed(&uri[..uri.len() - own.len()], is_visible))
        })
    }

    pub(super) fn started_members(&self) -> Vec<Arc<Member>> {
        self.members().into_iter().filter(|member| member.is_settled()).collect()
    }

    fn allows_resource(&self, member: &Member, uri: &str) -> bool {
        self.view.as_ref().is_none_or(|view| view.allows_resource(&member.head, uri))
    }

    fn merged<T: Listed>(&self, list: fn(&Client) -> Operation<Listing<T>>) -> Operation<Merged<T>> {
        let hub = self.clone();
        Operation::new(async move |options| {
            let (listings, errors) =
                ask_each(hub.started_members(), |connection| list(&connection.client).run(options.clone())).await;
            let all = listings.iter().flat_map(|(member, listing)| listing.iter().map(move |item| (member, item)));
            let visible: Vec<_> = all.filter(|(member, item)| hub.allows_resource(member, item.key())).collect();
            let mut owners = HashMap::<&str, usize>::default();
            visible.iter().for_each(|(_, item)| *owners.entry(item.key()).or_default() += 1);
            let expose = |(member, item): &(&Arc<Member>, &T)| {
                let is_plain = owners.get(item.key()) == Some(&1) && !item.key().starts_with(SCHEME);
                let name = if is_plain { item.key().into() } else { (qualifier(member) + item.key()).into() };
                Exposed { name, server: member.name.clone(), item: (*item).clone() }
            };
            Ok(Merged { items: visible.iter().map(expose).collect(), errors })
        })
    }

    /// The resource's server, and its URI there.
    pub(super) async fn locate_resource(&self, uri: &str, options: &mut Options) -> Result<(Arc<Member>, String)> {
        self.shared.registry.check_open()?;
        options.begin();
        let unknown = || not_found("resource", uri, std::iter::empty());
        let mut members = self.members();
        if let Some((member, own)) =
            members.iter().find_map(|member| Some((member, uri.strip_prefix(&qualifier(member))?)))
        {
            return self.allows_resource(member, own).then(|| (member.clone(), own.to_owned())).ok_or_else(unknown);
        }
        members
            .retain(|member| member.server.enabled && self.allows_resource(member, uri) && may_have_resources(member));
        if let [only] = &members[..] {
            return Ok((only.clone(), uri.to_owned()));
        }
        let mut failure = None;
        // What was last listed nearly always says. Only a URI that is new costs requests.
        for afresh in [false, true] {
            let (lists, errors) =
                ask_each(members.clone(), |connection| lists_of(connection, options.clone(), afresh)).await;
            let best = lists
                .iter()
                .filter_map(|(_, lists)| claim(lists, uri))
                .max()
                .filter(|claim| afresh || *claim > Claim::Scheme);
            let owners: Vec<_> =
                lists.iter().filter(|(_, lists)| best.is_some() && claim(lists, uri) == best).collect();
            if let [(only, _)] = owners[..] {
                return Ok((only.clone(), uri.to_owned()));
            }
            let choices: Vec<_> = owners.iter().map(|(member, _)| qualifier(member) + uri).collect();
            failure = ambiguity(uri, choices.iter().map(String::as_str)).or(errors.into_iter().next());
        }
        Err(failure.unwrap_or_else(|| unknown().with_hint(format_args!("name its server, as in {SCHEME}SERVER/{uri}"))))
    }
}

const SCHEME: &str = "weft://";

/// `weft://<server>/`, with the name percent-encoded.
fn qualifier(member: &Member) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("{SCHEME}{}/", member.name.bytes().map(encode).collect::<String>())
}

fn may_have_resources(member: &Member) -> bool {
    let info = member.connection.as_ref().ok().and_then(|connection| connection.client.info());
    info.is_none_or(|info| info.capabilities.resources.is_some())
}

/// A server's lists. If it cannot be asked, its last ones keep another server from taking over its URIs.
async fn lists_of(connection: Arc<Connection>, options: Options, afresh: bool) -> Result<Lists> {
    let (known, is_stale) = {
        let mut lists = connection.lists();
        (lists.resources.clone(), std::mem::take(&mut lists.resources_are_stale))
    };
    if let Some(known) = known.clone().filter(|_| !afresh && !is_stale) {
        return Ok(known);
    }
    let client = &connection.client;
    let listed = futures::future::try_join(
        client.list_resources().run(options.clone()),
        client.list_resource_templates().run(options),
    );
    match listed.await {
        Ok(lists) => Ok(connection.lists().resources.insert(lists).clone()),
        Err(error) => known.ok_or(error),
    }
}

/// How strongly a server's lists speak for a URI. A tool's result may link to a resource that is listed nowhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Scheme,
    Template,
    Listed,
}

fn claim((resources, templates): &Lists, uri: &str) -> Option<Claim> {
    let scheme = uri.split_inclusive(':').next()?;
    if resources.find(uri).is_some() || templates.iter().any(|template| template.uri_template == uri) {
        Some(Claim::Listed)
    } else if templates.iter().any(|template| as_glob(&template.uri_template).matches(uri)) {
        Some(Claim::Template)
    } else {
        resources
            .iter()
            .map(Listed::key)
            .chain(templates.iter().map(Listed::key))
            .any(|own| own.starts_with(scheme))
            .then_some(Claim::Scheme)
    }
}

/// A URI template with a `*` for each expression.
fn as_glob(template: &str) -> WildMatch {
    let literals: Vec<_> = template.split('{').map(|part| part.rsplit('}').next().unwrap_or_default()).collect();
    WildMatch::new(&literals.join("*"))
}
