//! Calls that outlive their request.

use super::{ResultType, result::outcome};
use crate::{Json, Object, jsonrpc::RpcError};

open_enum! {
    /// Where a task stands.
    TaskStatus {
        /// It is running.
        #[default]
        Working = "working",
        /// It waits for the client.
        InputRequired = "input_required",
        /// It has a result.
        Completed = "completed",
        /// It has an error.
        Failed = "failed",
        /// It was stopped.
        Cancelled = "cancelled",
    }
}

open_struct! {
    /// A task's state, in the tasks extension or in 2025-11-25.
    Task {
        /// Its id on its server.
        task_id: String = "taskId",
        /// Where it stands.
        status: TaskStatus = "status",
    } optional {
        /// What it is doing, or why it stopped.
        status_message: String = "statusMessage",
        /// How many milliseconds to wait between polls.
        poll_interval_ms: u64 = "pollIntervalMs",
        /// The same, as 2025-11-25 names it.
        poll_interval: u64 = "pollInterval",
        /// Each open [`InputRequest`](super::InputRequest), by key.
        input_requests: Object = "inputRequests",
        /// The result of a completed modern task.
        result: Json = "result",
        /// The error of a failed modern task.
        error: RpcError = "error",
        /// [`ResultType::Task`] when the task is new.
        result_type: ResultType = "resultType",
    }
}

outcome!(Task);
