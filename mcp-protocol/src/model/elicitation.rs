//! A server's questions to the user.

use crate::{Json, Object};

open_enum! {
    /// How the user is asked.
    ElicitMode {
        /// With a form that the client shows.
        #[default]
        Form = "form",
        /// On a web page that the client never sees.
        Url = "url",
    }
}

open_struct! {
    /// The parameters of `elicitation/create`.
    ElicitRequest {
        /// What to tell the user.
        message: String = "message",
    } optional {
        /// How to ask. `None` is a form.
        mode: ElicitMode = "mode",
        /// The form, as the JSON Schema of a flat object.
        requested_schema: Json = "requestedSchema",
        /// The page. Show it in full, and open it only with the user's consent.
        url: String = "url",
        /// What a 2025-11-25 server calls this visit to a page.
        elicitation_id: String = "elicitationId",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl ElicitRequest {
    /// The form's fields in order, each with its schema.
    pub fn fields(&self) -> Object {
        let schema = self.requested_schema.as_ref().and_then(|schema| schema.decode::<Object>().ok());
        schema.and_then(|schema| schema.read("properties")).unwrap_or_default()
    }
}

open_enum! {
    /// What the user did.
    ElicitAction {
        /// Submitted the form, or agreed to open the page.
        Accept = "accept",
        /// Said no.
        Decline = "decline",
        /// Went away without choosing.
        #[default]
        Cancel = "cancel",
    }
}

open_struct! {
    /// The user's answer. The default is [`ElicitAction::Cancel`].
    ElicitResult {
        /// What the user did.
        action: ElicitAction = "action",
    } optional {
        /// The submitted form.
        content: Object = "content",
    }
}

impl ElicitResult {
    /// The user submitted `content`. For a page, which has none, pass an empty object.
    pub fn accept(content: Object) -> Self {
        Self { action: ElicitAction::Accept, content: Some(content), ..Self::default() }
    }

    /// The user said no.
    pub fn decline() -> Self {
        Self { action: ElicitAction::Decline, ..Self::default() }
    }
}
