//! The parameters of notifications, and the filter that asks for them.

use crate::{Json, Object, jsonrpc::RequestId};

open_struct! {
    /// How far a request has come.
    Progress {
        /// The token that the request gave.
        progress_token: RequestId = "progressToken",
        /// The amount done. It only grows.
        progress: f64 = "progress",
    } optional {
        /// The amount to do, if known.
        total: f64 = "total",
        /// What is happening.
        message: String = "message",
    }
}

open_struct! {
    /// Withdraws a request.
    Cancelled {} optional {
        /// The request.
        request_id: RequestId = "requestId",
        /// Why.
        reason: String = "reason",
    }
}

open_enum! {
    /// The severity of a log message, as in RFC 5424. More severe levels compare greater.
    LogLevel {
        /// Detail for debugging.
        Debug = "debug",
        /// Ordinary events.
        #[default]
        Info = "info",
        /// Ordinary but significant events.
        Notice = "notice",
        /// Something may be wrong.
        Warning = "warning",
        /// Something failed.
        Error = "error",
        /// A component failed.
        Critical = "critical",
        /// Someone must act now.
        Alert = "alert",
        /// The server is unusable.
        Emergency = "emergency",
    }
}

open_struct! {
    /// A server's log message.
    LogMessage {
        /// Its severity.
        level: LogLevel = "level",
        /// A string, or any other JSON.
        data: Json = "data",
    } optional {
        /// The part of the server that wrote it.
        logger: String = "logger",
    }
}

open_struct! {
    /// Says that a followed resource changed.
    ResourceUpdated {
        /// The resource, or a part of it.
        uri: String = "uri",
    } optional {
        /// Metadata.
        meta: Object = "_meta",
    }
}

open_struct! {
    /// The notifications that `subscriptions/listen` asks for, or that the server agrees to send.
    SubscriptionFilter {} optional {
        /// Changes to the list of tools.
        tools_list_changed: bool = "toolsListChanged",
        /// Changes to the list of prompts.
        prompts_list_changed: bool = "promptsListChanged",
        /// Changes to the list of resources.
        resources_list_changed: bool = "resourcesListChanged",
        /// Changes to these resources.
        resource_subscriptions: Vec<String> = "resourceSubscriptions",
    }
}
