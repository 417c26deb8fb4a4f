//! What MCP messages carry. One type serves every revision; a field that a revision lacks is `None`.
//!
//! Each struct keeps the members that it has no field for in `extra`, and each enum keeps unknown values in `Other`,
//! so decoding and encoding again loses nothing. Schemas and structured content stay as raw [`Json`](crate::Json).

mod annotations;
mod completion;
mod content;
mod elicitation;
mod input;
mod lifecycle;
mod notification;
mod page;
mod prompt;
mod resource;
mod result;
mod sampling;
mod skill;
mod task;
mod tool;

pub use annotations::{Annotations, Role};
pub use completion::{CompleteResult, Completion, Reference};
pub use content::{Content, ContentKind};
pub use elicitation::{ElicitAction, ElicitMode, ElicitRequest, ElicitResult};
pub use input::{InputRequest, InputRequired, ListRootsResult, Root};
pub use lifecycle::{
    Capability, ClientCapabilities, DiscoverResult, Implementation, InitializeParams, InitializeResult,
    ServerCapabilities,
};
pub use notification::{Cancelled, LogLevel, LogMessage, Progress, ResourceUpdated, SubscriptionFilter};
pub use page::{Listed, Page};
pub use prompt::{GetPromptResult, Prompt, PromptArgument, PromptMessage};
pub use resource::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
pub use result::{CacheScope, Outcome, ResultType};
pub use sampling::{SamplingMessage, SamplingRequest, SamplingResult};
pub use skill::{GetSkillResult, Skill, SkillFile};
pub use task::{Task, TaskStatus};
pub use tool::{CallToolResult, Tool, ToolAnnotations};
