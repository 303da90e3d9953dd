//! Editor features: navigation, hovers, completion, code actions and views.

mod cfg_view;
mod completion;
mod coroutines;
mod formatting;
mod grammars;
mod hovers;
mod navigation;
mod pass_history;
mod quick_fixes;
mod refactorings;
mod semantic_tokens;
mod semantics_preservation;
mod upgrade;
mod what_if;

use irlens_tests::lsp::Client;
use serde_json::{Value, json};

/// Starts a server, opens `fixture`, and returns the offset of its `$0`.
fn open_fixture(fixture: &str) -> (Client, usize) {
    let mut client = Client::start();
    let offset = client.open_at_cursor(fixture);
    (client, offset)
}

/// Formats `range` as its one-based line number and its text, such as `3:%x`.
fn format_range_text(client: &Client, range: &Value) -> String {
    format!("{}:{}", range["start"]["line"].as_u64().unwrap() + 1, &client.text[client.get_byte_range(range)])
}

fn as_array(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

const COUNTER: &str = "\
define i32 @count(i32 %limit) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %limit
  br i1 %more, label %loop, label %done

done:
  ret i32 %next
}
";

/// Inserts `$0` before the last `needle` in `text`.
fn insert_cursor(text: &str, needle: &str) -> String {
    let offset = text.rfind(needle).unwrap();
    format!("{}$0{}", &text[..offset], &text[offset..])
}

/// C++ with classes, exceptions, templates and a switch, to get realistic clang output.
const PROGRAM: &str = r#"
struct Shape { virtual int area() const = 0; virtual ~Shape() {} };
struct Square : Shape { int side = 2; int area() const override { return side * side; } };
template <class T> inline T twice(T x) { return x + x; }
thread_local int calls;
static const double weights[] = {0.1, 2.5, 1e300};
extern "C" int printf(const char *, ...);
extern "C" int total(int n, int *out) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    try {
      Square square;
      Shape &shape = square;
      if (i == 7) throw i;
      switch (i % 4) { case 0: sum += shape.area(); break; case 1: sum += twice(i); break; case 3: *out += weights[i % 3]; }
    } catch (int thrown) { calls += thrown; printf("%d\n", thrown); }
  }
  return sum;
}
"#;

fn compile_sample(flags: &[&str]) -> String {
    irlens_tests::llvm::compile_to_ir(&[&["-x", "c++"], flags].concat(), PROGRAM)
}

/// Opens `fixture` and sends the view request `method` for the position of its `$0`.
fn request_view(method: &str, fixture: &str) -> (Client, Value) {
    let mut client = Client::start();
    let offset = client.open_at_cursor(fixture);
    let params = json!({"textDocument": {"uri": client.uri}, "position": client.get_position(offset)});
    let response = client.send_request(method, params);
    (client, response)
}
