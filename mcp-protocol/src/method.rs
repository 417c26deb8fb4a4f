//! The names of requests and notifications.

/// Asks a modern server what it offers.
pub const DISCOVER: &str = "server/discover";
/// Opens a legacy session.
pub const INITIALIZE: &str = "initialize";
/// Checks that a legacy peer is alive.
pub const PING: &str = "ping";
/// Lists tools.
pub const LIST_TOOLS: &str = "tools/list";
/// Runs a tool.
pub const CALL_TOOL: &str = "tools/call";
/// Lists resources.
pub const LIST_RESOURCES: &str = "resources/list";
/// Lists resource templates.
pub const LIST_RESOURCE_TEMPLATES: &str = "resources/templates/list";
/// Reads a resource.
pub const READ_RESOURCE: &str = "resources/read";
/// Follows a resource on a legacy server.
pub const SUBSCRIBE: &str = "resources/subscribe";
/// Stops following a resource on a legacy server.
pub const UNSUBSCRIBE: &str = "resources/unsubscribe";
/// Lists prompts.
pub const LIST_PROMPTS: &str = "prompts/list";
/// Fills in a prompt.
pub const GET_PROMPT: &str = "prompts/get";
/// Suggests values for an argument.
pub const COMPLETE: &str = "completion/complete";
/// Sets a legacy session's log level.
pub const SET_LOG_LEVEL: &str = "logging/setLevel";
/// Opens a modern stream of change notifications.
pub const LISTEN: &str = "subscriptions/listen";
/// Reads a task's state.
pub const GET_TASK: &str = "tasks/get";
/// Waits for the result of a 2025-11-25 task.
pub const TASK_RESULT: &str = "tasks/result";
/// Answers a modern task's questions.
pub const UPDATE_TASK: &str = "tasks/update";
/// Cancels a task.
pub const CANCEL_TASK: &str = "tasks/cancel";
/// Lists skills.
pub const LIST_SKILLS: &str = "skills/list";
/// Reads one skill's entry.
pub const GET_SKILL: &str = "skills/get";
/// The server asks the user.
pub const ELICIT: &str = "elicitation/create";
/// The server asks the model.
pub const CREATE_MESSAGE: &str = "sampling/createMessage";
/// The server asks which folders it may use.
pub const LIST_ROOTS: &str = "roots/list";
/// Completes the legacy handshake.
pub const INITIALIZED: &str = "notifications/initialized";
/// Withdraws a request.
pub const CANCELLED: &str = "notifications/cancelled";
/// Reports how far a request has come.
pub const PROGRESS: &str = "notifications/progress";
/// Carries a log message.
pub const LOG: &str = "notifications/message";
/// Opens the reply to [`LISTEN`].
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
/// The list of tools changed.
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
/// The list of prompts changed.
pub const PROMPTS_CHANGED: &str = "notifications/prompts/list_changed";
/// The list of resources changed.
pub const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";
/// A followed resource changed.
pub const RESOURCE_UPDATED: &str = "notifications/resources/updated";
/// A legacy client's roots changed.
pub const ROOTS_CHANGED: &str = "notifications/roots/list_changed";

/// No part of MCP: a transport's word to its client that notifications about no request may have been lost.
pub const MISSED: &str = "weft/missed";
