//! Hints on who a block or resource is for.

open_struct! {
    /// Hints on how to use a block or resource.
    Annotations {} optional {
        /// Who it is for.
        audience: Vec<Role> = "audience",
        /// How much it matters, from 0 to 1.
        priority: f64 = "priority",
        /// When it last changed, in ISO 8601.
        last_modified: String = "lastModified",
    }
}

open_enum! {
    /// A side of a conversation.
    Role {
        /// The person.
        #[default]
        User = "user",
        /// The model.
        Assistant = "assistant",
    }
}
