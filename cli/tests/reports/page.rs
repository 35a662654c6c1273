//! The HTML report, in Chromium.

use crate::browser::Browser;
use crate::common::Workdir;
use crate::names::{SHOWN, saved_runs};
use serde_json::json;

fn open(workdir: &Workdir, line: &str) -> Option<Browser> {
    workdir.write("page.html", &workdir.line(&format!("{line} --format html")).out);
    Browser::open(&workdir.0.path().join("page.html"))
}

#[test]
fn search_and_filters_narrow_the_list_and_an_item_opens() {
    let many: String = (0..250).map(|n| format!("same{n}: (iand a:8 a) => a\n")).collect();
    let workdir = Workdir::with(&[
        ("a.rules", "one: (fmul a:16 1.0) => a\nplus: (iadd a 1) => a\nzero: (iadd a 0) => a"),
        ("b.rules", "least: (fmin a (fabs a)) => a"),
        ("many.rules", &many),
    ]);
    let Some(page) = open(&workdir, "prove a.rules b.rules many.rules") else { return };
    let names = || page.texts("summary b");
    let choose = |field, value| page.click(&format!("#{field} option[value='{value}']"));

    assert_eq!((names().len(), page.texts("#count")), (200, vec!["254 of 254".into()]));
    page.click("#more");
    assert_eq!((names().len(), page.texts("#more").len()), (254, 0));

    page.enter("#search", "IADD");
    assert_eq!(names(), ["plus", "zero"]);
    page.enter("#search", "same249 iand");
    assert_eq!(names(), ["same249"]);
    page.enter("#search", "iadd");
    choose("verdict", "refuted");
    assert_eq!(names(), ["plus"]);
    page.enter("#search", "");
    assert_eq!(names(), ["plus", "one", "least"]);
    choose("cause", "flushing");
    assert_eq!(names(), ["one", "least"]);
    choose("file", "a.rules");
    assert_eq!((names(), page.texts("#count")), (vec!["one".into()], vec!["1 of 254".into()]));

    assert!(page.texts(".differs").is_empty());
    page.click(".item:not([hidden]) summary");
    assert_eq!(page.texts(".differs td"), ["0x0001", "6e-8"]);
    assert_eq!(page.texts(".sign, .exponent"), ["0", "00000", "0", "00000"]);
    assert_eq!(page.texts(".mantissa"), ["0000000000", "0000000001"]);
    assert_eq!(page.texts("mark"), ["0", "1"]);
    assert_eq!(page.texts(".command"), ["foldproof prove -e '(fmul a:16 1.0) => a'"]);
    // The denormals are the eight columns on each side of the eight for the zeros.
    let failing = "[...Array(160).keys()].filter(x => document.querySelector(
        '.item:not([hidden]) path.fails').isPointInFill({ x: x + 0.5, y: 0.5 }))";
    assert_eq!(page.evaluate(failing), json!((68..76).chain(84..92).collect::<Vec<_>>()));
    assert_eq!(page.log(), json!([]));
}

#[test]
fn names_stay_text_and_the_page_runs_no_other_script() {
    let (workdir, files) = saved_runs();
    let Some(page) = open(&workdir, &format!("report {}", files.join(" "))) else { return };
    page.enter("#search", "<script>");
    assert_eq!(page.texts("summary b").iter().filter(|name| *name == SHOWN).count(), 4);
    assert_eq!(page.evaluate("document.scripts.length"), 1);
    assert_eq!(page.evaluate("performance.getEntriesByType('resource')"), json!([]));
    assert_eq!(page.log(), json!([]));

    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'),
            { text: 'document.title = 1' }))",
    );
    assert_eq!(page.evaluate("document.title"), "foldproof: Something is refuted");
}
