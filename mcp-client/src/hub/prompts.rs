//! The prompts of all servers, named as tools are.

use super::merge::ask_each;
use super::{Exposed, Hub, Merged, handle::not_found, member::Member, resolve::ambiguity};
use crate::operation::Options;
use crate::{Operation, Result};
use mcp_protocol::model::{Completion, GetPromptResult, Prompt, Reference};
use std::sync::Arc;

impl Hub {
    /// The prompts of every server that has started.
    #[inline]
    pub fn prompts(&self) -> Operation<Merged<Prompt>> {
        let hub = self.clone();
        Operation::new(async move |options| Ok(hub.prompts_of(hub.started_members(), &options).await))
    }

    /// Fills in the prompt that is exposed as `name`.
    #[inline]
    pub fn get_prompt(&self, name: &str, arguments: &[(&str, &str)]) -> Operation<GetPromptResult> {
        let (hub, name, arguments) = (self.clone(), name.to_owned(), owned(arguments));
        Operation::new(async move |mut options| {
            let (member, name) = hub.locate_prompt(&name, &mut options).await?;
            member.connection()?.client.get_prompt(&name, &borrowed(&arguments)).run(options).await
        })
    }

    /// As [`Client::complete`](crate::Client::complete), for a prompt or template by its exposed name.
    #[inline]
    pub fn complete(
        &self,
        mut of: Reference,
        argument: &str,
        typed: &str,
        others: &[(&str, &str)],
    ) -> Operation<Completion> {
        let (hub, argument, typed, others) = (self.clone(), argument.to_owned(), typed.to_owned(), owned(others));
        Operation::new(async move |mut options| {
            let (member, name, field) = match (&mut of.uri, &mut of.name) {
                (Some(uri), _) => {
                    hub.locate_resource(uri, &mut options).await.map(|(member, own)| (member, own, uri))?
                }
                (None, name) => {
                    let name = name.get_or_insert_default();
                    hub.locate_prompt(name, &mut options).await.map(|(member, own)| (member, own, name))?
                }
            };
            *field = name;
            member.connection()?.client.complete(of, &argument, &typed, &borrowed(&others)).run(options).await
        })
    }

    async fn prompts_of(&self, members: Vec<Arc<Member>>, options: &Options) -> Merged<Prompt> {
        let (listings, errors) =
            ask_each(members, |connection| connection.client.list_prompts().run(options.clone())).await;
        let prompts =
            || listings.iter().flat_map(|(member, listing)| listing.iter().map(move |prompt| (member, prompt)));
        let claimants: Vec<_> = prompts().map(|(member, prompt)| member.claimant(&prompt.name)).collect();
        let names = self.shared.registry.prompt_names.lock().assign(&claimants);
        let visible = names.into_iter().zip(prompts()).filter(|(name, _)| self.allows(name));
        let items =
            visible.map(|(name, (member, prompt))| Exposed { name, server: member.name.clone(), item: prompt.clone() });
        Merged { items: items.collect(), errors }
    }

    /// The prompt's server, and its name there.
    async fn locate_prompt(&self, name: &str, options: &mut Options) -> Result<(Arc<Member>, String)> {
        self.shared.registry.check_open()?;
        options.begin();
        let candidates = self.candidates(name);
        let Merged { items, errors } = self.prompts_of(candidates.clone(), options).await;
        let owner = |prompt: &Exposed<Prompt>| candidates.iter().find(|member| member.name == prompt.server);
        if let Some((member, prompt)) =
            items.iter().find(|prompt| *prompt.name == *name).and_then(|it| Some((owner(it)?, it)))
        {
            return Ok((member.clone(), prompt.item.name.clone()));
        }
        let sharing =
            items.iter().filter(|it| owner(it).is_some_and(|member| member.claimant(&it.item.name).would_be(name)));
        let known = ambiguity(name, sharing.map(|prompt| &*prompt.name)).or(errors.into_iter().next());
        Err(known.unwrap_or_else(|| not_found("prompt", name, items.iter().map(|prompt| &*prompt.name))))
    }
}

fn owned(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect()
}

fn borrowed(pairs: &[(String, String)]) -> Vec<(&str, &str)> {
    pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}
