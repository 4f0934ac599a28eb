//! Every link within the repository leads to a file, and to a heading if it names one.

use std::path::Path;

use crate::found_at_least;
use crate::manual::{Page, pages};
use crate::support::ROOT;

fn links(page: &Page) -> impl Iterator<Item = &str> {
    page.prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0)
}

/// The anchors that GitHub gives to a page's headings. It numbers those that repeat.
fn anchors(page: &Page) -> Vec<String> {
    let headings = page.prose.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let plain: Vec<_> = headings.map(anchor).collect();
    let numbered = |(at, anchor): (usize, &String)| match plain[..at].iter().filter(|it| *it == anchor).count() {
        0 => anchor.clone(),
        earlier => format!("{anchor}-{earlier}"),
    };
    plain.iter().enumerate().map(numbered).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages() {
        let own = Path::new(ROOT).join(&page.path);
        for link in links(&page).filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { own.clone() } else { own.with_file_name(file) };
            let has_anchor = || anchor.is_empty() || anchors(&Page::read(&target)).iter().any(|it| it == anchor);
            if !(target.exists() && has_anchor()) {
                broken.push(format!("{}: {link}", page.path));
            }
            count += 1;
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    found_at_least(300, count, "links");
}

#[test]
fn the_readme_leads_to_every_page() {
    let (readme, pages) = (Page::read(&Path::new(ROOT).join("README.md")), pages());
    for page in pages.iter().filter(|page| page.path != readme.path) {
        assert!(links(&readme).any(|link| link == page.path), "the README does not link to {}", page.path);
    }
    found_at_least(25, pages.len(), "pages");
}
