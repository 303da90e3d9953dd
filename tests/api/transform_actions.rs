//! The code actions and hovers of the transforms.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::Module;
use irlens_tests::fixture::extract_cursor;
use irlens_tests::generators::get_seed;
use irlens_tests::generators::programs::generate_program;
use irlens_tests::llvm::{assert_valid, run_passes};
use irlens_transforms::{ActionRequest, ApplyFilter, Options, collect_actions, collect_hovers, perform_action};

const TWO_LOOPS: &str = "\
define void @f(i32 %n) {
entry:
  br label %first
first:
  %a = call i1 @more()
  br i1 %a, label %work, label %second
work:
  call i1 @more()
  br label %first
second:
  %b = call i1 @more()
  br i1 %b, label %rest, label %done
rest:
  call i1 @more()
  br label %second
done:
  ret void
}
declare i1 @more()
";

/// Calls `query` with the first function of `fixture` and the cursor's offset in it.
fn query_at_cursor<T>(fixture: &str, query: impl FnOnce(&FunctionAnalyses, u32) -> T) -> T {
    let (text, offset) = extract_cursor(fixture);
    let module = Module::new(text.as_bytes());
    let (item, function) = module.functions().next().unwrap();
    query(&FunctionAnalyses::new(&function, &module), (offset - item.start) as u32)
}

fn get_action_titles(fixture: &str) -> Vec<String> {
    let title = |action: irlens_transforms::Action| match action.disabled_reason {
        Some(reason) => format!("{} ({reason})", action.title),
        None => action.title,
    };
    query_at_cursor(fixture, collect_actions).into_iter().map(title).collect()
}

#[test]
fn loop_actions_are_offered_anywhere_in_the_loop() {
    for needle in ["first:\n", "  br i1 %a", "\n  br label %first\nsecond"] {
        let titles = get_action_titles(&TWO_LOOPS.replacen(needle, &format!("$0{needle}"), 1));
        assert!(titles.contains(&"Rotate loop".to_owned()), "at {needle:?}: {titles:?}");
        assert!(titles.contains(&"Rotate loop in the whole function".to_owned()));
    }
    assert_eq!(get_action_titles(&TWO_LOOPS.replace("ret void", "ret $0void")), [""; 0]);
}

#[test]
fn the_header_offers_the_whole_function() {
    assert_eq!(
        get_action_titles(&TWO_LOOPS.replace("@f", "$0@f")),
        [
            "Simplify loop in the whole function",
            "Rotate loop in the whole function",
            "Run all transforms until nothing changes"
        ]
    );
}

#[test]
fn a_conservatively_blocked_action_is_disabled_and_offered_beyond_llvm() {
    let titles = get_action_titles(&TWO_LOOPS.replace("%n)", "%n) minsize").replace("%a = ", "%a = $0"));
    let blocked = "Rotate loop (Rotate loop cannot copy `%first`: it costs 2, and the limit is 0 with `minsize`)";
    assert!(titles.windows(2).any(|pair| pair == [blocked, "Rotate loop, beyond LLVM"]), "{titles:?}");
}

#[test]
fn a_hover_reports_that_llvm_skips_optnone() {
    let fixture = TWO_LOOPS.replace("%n)", "%n) noinline optnone").replace("%a = ", "%a = $0");
    let rotation =
        query_at_cursor(&fixture, collect_hovers).into_iter().find(|hover| hover.transform == "rotate-loop").unwrap();
    assert!(
        rotation.markdown.starts_with("**Rotate loop** would move the exit test to the latch"),
        "{}",
        rotation.markdown
    );
    assert!(rotation.markdown.ends_with("because it is `optnone`."));
}

#[test]
fn a_line_selects_one_loop() {
    let filter = ApplyFilter {
        line: Some(TWO_LOOPS.lines().position(|line| line == "rest:").unwrap() + 1),
        ..ApplyFilter::default()
    };
    let rotate = irlens_transforms::find_transform("rotate-loop").unwrap();
    let text = String::from_utf8(
        irlens_transforms::apply_transforms(TWO_LOOPS.as_bytes(), &[rotate], &filter, Options::default()).text,
    )
    .unwrap();
    assert!(text.contains("rest.lr.ph:") && !text.contains("work.lr.ph:"), "{text}");
}

/// The plan and the rewrite must agree, also on loops that are not in simplified form.
#[test]
fn every_enabled_action_succeeds() {
    let text = run_passes("mem2reg", &generate_program(get_seed() + 4000, 8));
    let module = Module::new(text.as_bytes());
    let (mut action_count, mut optimized) = (0, text.clone().into_bytes());
    for (item, function) in module.functions().collect::<Vec<_>>().into_iter().rev() {
        let analyses = FunctionAnalyses::new(&function, &module);
        let terminator_offsets =
            function.layout.iter().map(|&block| function[function.get_terminator(block).unwrap()].span.start);
        let mut requests: Vec<ActionRequest> = Vec::new();
        for action in terminator_offsets
            .chain([0])
            .flat_map(|offset| collect_actions(&analyses, offset))
            .filter(|action| action.disabled_reason.is_none())
        {
            if requests.contains(&action.request) {
                continue;
            }
            assert_eq!(action.request.to_string().parse(), Ok(action.request));
            let change = perform_action(&function, &module, &action.request).unwrap_or_else(|error| {
                panic!("`{}` in @{} with seed {}: {error}", action.request, function.name(), get_seed())
            });
            if action.request == ActionRequest::RunAll {
                optimized.splice(item.start..item.start + item.text.len(), change.apply_to(item.text));
            }
            requests.push(action.request);
        }
        action_count += requests.len();
    }
    assert!(action_count > 20, "only {action_count} actions");
    assert_valid(std::str::from_utf8(&optimized).unwrap());
}

#[test]
fn a_hover_mentions_optnone_once() {
    let (text, offset) = extract_cursor(&TWO_LOOPS.replace("%n)", "%n) noinline optnone").replace("%b = ", "%b = $0"));
    let snapshot = irlens_db::Document::new(text, irlens_check::Settings::default()).snapshot();
    let hover = irlens_ide::compute_hover(&snapshot, offset).unwrap().markdown;
    assert!(hover.contains("**Simplify loop** would") && hover.contains("**Rotate loop** would"), "{hover}");
    assert_eq!(hover.matches("because it is `optnone`").count(), 1, "{hover}");
}

#[test]
fn only_branches_get_a_hover_about_missing_common_code() {
    let diamond = "define void @f(i1 %c, ptr %p) {\n  br i1 %c, label %a, label %b\na:\n  store i8 0, ptr %p\n  br label %join\n\
                   b:\n  fence seq_cst\n  br label %join\njoin:\n  ret void\n}\n";
    let get_hover_transforms = |needle: &str| {
        let hovers = query_at_cursor(&diamond.replacen(needle, &format!("$0{needle}"), 1), collect_hovers);
        hovers.iter().map(|hover| hover.transform).filter(|id| id.ends_with("-common")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["br i1", "store", "br label", "ret"].map(get_hover_transforms),
        ["hoist-common", "", "sink-common", ""]
    );
}

#[test]
fn a_hover_reports_that_a_deep_loop_nest_is_skipped() {
    let build_loop_nest = |depth: usize| {
        let heads: String = (0..depth).map(|level| format!("head{level}:\n  br label %head{}\n", level + 1)).collect();
        let latch = |level| format!("latch{}:\n  br i1 %c, label %head{level}, label %latch{level}\n", level + 1);
        let latches: String = (0..depth).rev().map(latch).collect();
        format!(
            "define void @f(i1 %c, i32 %n) {{\nentry:\n  br label %head0\n{heads}head{depth}:\n  %unused = $0add i32 %n, 1\n  \
             br label %latch{depth}\n{latches}latch0:\n  ret void\n}}\n"
        )
    };
    let get_hover_text = |depth| {
        let hovers = query_at_cursor(&build_loop_nest(depth), collect_hovers);
        hovers.into_iter().find(|hover| hover.transform == "hoist-invariant").unwrap().markdown
    };
    assert_eq!(get_hover_text(101), "**Hoist invariant** skips this function: its loops nest more than 100 deep.");
    assert!(get_hover_text(100).contains("would delete"));
    assert_eq!(get_action_titles(&build_loop_nest(101)), [""; 0]);
    let output =
        irlens_tests::cli::run_irlens(&["apply", "hoist-invariant", "-"], extract_cursor(&build_loop_nest(101)).0);
    assert!(output.stderr.contains("more than 100 deep"), "{}", output.stderr);
}
