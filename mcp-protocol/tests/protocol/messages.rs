use mcp_protocol::jsonrpc::{Message, Notification, Request, RequestId, Response, ResponseError, RpcError};
use mcp_protocol::{Json, Object};
use proptest::prelude::*;
use serde_json::{Value, json};

pub(crate) fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let key = prop_oneof![any::<String>(), Just("id".to_owned()), Just("method".to_owned())];
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(key, inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn any_id() -> impl Strategy<Value = RequestId> {
    prop_oneof![any::<i64>().prop_map(RequestId::Number), any::<String>().prop_map(RequestId::String)]
}

fn response(text: impl Into<Vec<u8>>) -> Response {
    match Message::parse(text.into().into()) {
        Some(Message::Response(response)) => response,
        other => panic!("not a response: {other:?}"),
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn requests_and_notifications_round_trip(id in any_id(), method: String, value in any_json()) {
        let params = json!({ "value": value });
        let sent = Request::new(id.clone(), method.clone(), &params).unwrap();
        let Some(Message::Request(read)) = Message::parse(sent.into_frame()) else { panic!("not a request") };
        prop_assert_eq!((read.id(), read.method(), &read.params::<Value>().unwrap()), (&id, &*method, &params));

        let sent = Notification::new(method.clone(), &params).unwrap();
        let Some(Message::Notification(read)) = Message::parse(sent.frame().clone()) else { panic!("not one") };
        prop_assert_eq!((read.method(), read.params::<Value>().unwrap()), (&*method, params));
    }

    #[test]
    fn a_response_reads_the_same_in_any_order_and_spacing(
        id in any_id(),
        result in any_json(),
        order in Just([0, 1, 2, 3, 4]).prop_shuffle(),
        space in "[ \t\r\n]{0,2}",
    ) {
        let members = [("jsonrpc", json!("2.0")), ("id", json!(id)), ("result", result.clone()), ("error", json!(null)), ("x", json!({}))];
        let members = order.map(|at| format!(r#"{space}"{}"{space}:{space}{:#}{space}"#, members[at].0, members[at].1));
        let read = response(format!("{space}{{{}}}{space}", members.join(",")));
        prop_assert_eq!((read.id(), read.result::<Value>().unwrap()), (Some(&id), result.clone()));
        prop_assert_eq!(Response::success(id, &result).unwrap().result::<Value>().unwrap(), result);
    }

    #[test]
    fn no_prefix_of_a_response_gives_a_result(result in any_json()) {
        let whole = Response::success(1.into(), &json!({ "a": result })).unwrap().frame().clone();
        for length in 0..whole.len() {
            if let Some(Message::Response(cut)) = Message::parse(whole.slice(..length)) {
                prop_assert!(cut.result::<Value>().is_err(), "{cut:?}");
            }
        }
    }
}

#[test]
fn the_method_decides_before_the_id() {
    let ping = Message::parse(r#"{"id":1,"jsonrpc":"2.0","method":"ping"}"#.into());
    assert!(matches!(ping, Some(Message::Request(request)) if request.method() == "ping"));
    let null_id = Message::parse(r#"{"jsonrpc":"2.0","id":null,"method":"x","params":null}"#.into());
    assert!(matches!(null_id, Some(Message::Notification(n)) if n.params::<Object>().unwrap().is_empty()));
}

#[test]
fn log_lines_are_no_messages() {
    for line in ["", "ready", "{}", "[1]", "42", r#"{"id":1,"method":"GET"}"#, r#"{"id":1,"result":"ok","level":30}"#] {
        assert_eq!(Message::parse_all(line.into()).count(), 0, "{line}");
    }
}

#[test]
fn ids_match_in_any_spelling() {
    for id in ["7", "7.0", "7e0", r#""7""#] {
        assert!(response(format!(r#"{{"id":{id},"result":{{}}}}"#)).answers(&7.into()), "{id}");
    }
    assert!(!response(r#"{"id":7.5,"result":{}}"#).answers(&7.into()));
}

#[test]
fn plain_and_unusual_spellings_of_an_envelope_read_alike() {
    for id in ["7", "7.0", "7e0", "70e-1", "7 ", r#""\u0037""#] {
        for key in ["id", r"\u0069d"] {
            let read = response(format!(r#"{{"jsonrpc":"2\u002e0","{key}":{id},"result":{{"a":1}}}}"#));
            assert!(read.answers(&7.into()) && read.result::<Json>().is_ok(), "{read:?}");
        }
    }
    for id in ["07", "7x", "\"7\n\""] {
        assert!(Message::parse(format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#).into()).is_none(), "{id}");
    }
}

#[test]
fn an_error_wins_wherever_it_stands() {
    for members in
        [r#""result":{},"error":{"code":"-5","message":"no"}"#, r#""error":{"code":-5,"message":"no"},"result":{}"#]
    {
        let read = response(format!(r#"{{"jsonrpc":"2.0","id":1,{members}}}"#)).result::<Object>();
        assert!(matches!(read, Err(ResponseError::Rpc(error)) if error == RpcError::new(-5, "no")));
    }
    assert_eq!(response(r#"{"jsonrpc":"2.0","id":1,"error":"no"}"#).error().unwrap().message, "no");
}

#[test]
fn a_batch_is_read_item_by_item() {
    let batch = r#" [{"jsonrpc":"2.0","method":"a"}, 5, {"jsonrpc":"2.0","id":2,"result":{"n":1}}]"#;
    let messages: Vec<_> = Message::parse_all(batch.into()).collect();
    let [Message::Notification(_), Message::Response(last)] = &messages[..] else { panic!("{messages:?}") };
    assert_eq!(last.result::<Value>().unwrap(), json!({ "n": 1 }));
}

#[test]
fn broken_unicode_becomes_the_replacement_character() {
    let read = response(&b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"a\":\"\xff\",\"b\":\"\\ud83d\"}}"[..]);
    let expected = json!({ "a": "\u{fffd}", "b": "\u{fffd}" });
    assert_eq!(read.result::<Value>().unwrap(), expected);
    assert_eq!(read.result::<Json>().unwrap().to::<Value>().unwrap(), expected);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nest = "[".repeat(200_000) + &"]".repeat(200_000);
    let read = response(format!(r#"{{"result":{{"deep":{nest}}},"jsonrpc":"2.0","id":1}}"#));
    assert_eq!(read.result::<Object>().unwrap().get("deep").unwrap().as_str(), nest);
    assert!(read.result::<Value>().is_err());
}

#[test]
fn two_responses_on_one_line_never_swap_results() {
    let id_last = |id| format!(r#"{{"result":{{"for":{id}}},"jsonrpc":"2.0","id":{id}}}"#);
    let id_first = |id| format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"for":{id}}}}}"#);
    for line in
        [id_last(1) + &id_last(2), id_first(1) + &id_last(2), id_last(1) + &id_first(2), id_first(1) + &id_first(2)]
    {
        let read = response(line);
        assert!(read.result::<Value>().ok().is_none_or(|result| json!(read.id()) == result["for"]), "{read:?}");
    }
}
