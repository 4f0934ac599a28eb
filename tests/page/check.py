"""Uses the report's page in Chromium. The argument is the schedspec command."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright

LONG = "rack-0001-of-the-hall-in-the-west-"
SPEC = f"""name: eviction 100% <b>
tags: [M1]
scheduler: {{capacity: {{preemption: {{}}, queues: {{prod: {{capacity: 60%}}, research: {{capacity: 40%}}}}}}}}
cluster: {{agents: {{{LONG}a: {{count: 10, cpus: 10, mem: 100GiB}}}}}}
matrix: {{demand: [100, 30]}}
steps:
  - launch_task: {{name: study, count: 100, queue: research, cpus: 1, mem: 10GiB}}
  - stabilize
  - send_status: {{task: study-0, state: failed}}
  - launch_task: {{name: web, count: <demand>, queue: prod, cpus: 1, mem: 10GiB}}
  - stabilize: {{for: 10m}}
  - expect_killed_tasks: {{min: 20}}
  - measure: [wait.p95, utilization.mem]
---
name: m1 in a name
tags: [M10]
scheduler: scripted
steps: [expect_no_violation]
""".replace("<b>", "<<b>>")
FIRST = "spec.yaml::eviction 100% <b> [demand=100]"


def usage_follows_the_evictions(page):
    labels = page.locator(".bar[aria-label^='queue prod']").evaluate_all("all => all.map(it => it.ariaLabel)")
    assert len({re.search(r"uses (\d+)", label)[1] for label in labels}) > 10, labels


def every_eviction_is_in_the_table_and_can_be_read(page):
    killed = page.locator(".picture .bar.killed")
    assert killed.count() > 40
    expect(page.locator(".steps .message", has_text=re.compile("kill study"))).to_have_count(killed.count())
    killed.first.focus()
    expect(page.locator(".detail")).to_have_text(re.compile(rf"study-\d+ killed on {LONG}a-\d .* at \d"))
    before = page.locator(".detail").inner_text()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".detail")).not_to_have_text(before)
    fills = {bar.first.evaluate("it => getComputedStyle(it).fill") for bar in (killed, page.locator(".bar.lost"))}
    assert len(fills) == 2
    assert not [text for text in page.locator(".picture text").all_text_contents() if "…" in text and "stu" in text]


def the_axis_and_the_names_stay_in_view(page):
    page.locator(".picture").evaluate("it => it.scrollTo(1500, 900)")
    picture, axis, names = (page.locator(part).bounding_box() for part in (".picture", ".axis", ".names"))
    assert abs(axis["y"] - picture["y"]) < 3 and abs(names["x"] - picture["x"]) < 3
    assert f"{LONG}a-9" in page.locator(".names span").all_inner_texts()


def the_steps_can_be_read_in_a_narrow_window(page):
    for width in (760, 380):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("td.step").nth(1).bounding_box()["width"] > 150
        assert page.locator(".message span:last-child").nth(1).bounding_box()["width"] > 150


def the_cases_are_plotted_side_by_side(page):
    expect(page.locator(".figures tbody tr")).to_have_count(2)
    expect(page.locator(".plots figure")).to_have_count(6)


def a_tag_lists_only_its_cases(page):
    page.fill("#search", "M1")
    expect(page.locator("#shown")).to_contain_text("2 of 3")


def a_link_opens_its_own_case_or_none(page):
    page.fill("#search", "M10")
    for link in (quote(FIRST, safe=""), quote(FIRST, safe="/:[]=").replace("%3C", "%3c"), FIRST):
        page.evaluate("link => { location.hash = link }", link)
        expect(page.locator("h2")).to_contain_text("eviction 100% <b> [demand=100]")
        page.evaluate("location.hash = 'gone'")
        expect(page.locator("main")).to_have_text("This report has no case gone")
        assert page.url.endswith("#gone")


def back_returns_to_the_case_before(page):
    page.click("#case-2")
    expect(page.locator("h2")).to_contain_text("m1 in a name")
    page.go_back()
    expect(page.locator("h2")).to_contain_text("demand=100")


CHECKS = [
    usage_follows_the_evictions,
    every_eviction_is_in_the_table_and_can_be_read,
    the_axis_and_the_names_stay_in_view,
    the_steps_can_be_read_in_a_narrow_window,
    the_cases_are_plotted_side_by_side,
    a_tag_lists_only_its_cases,
    a_link_opens_its_own_case_or_none,
    back_returns_to_the_case_before,
]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    (Path(folder) / "spec.yaml").write_text(SPEC)
    subprocess.run([Path(sys.argv[1]).resolve(), "run", "spec.yaml", "--html", "run.html"], cwd=folder, check=True)
    program = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("install Chromium")
    browser, errors = playwright.chromium.launch(executable_path=program), []
    for check in CHECKS:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((Path(folder) / "run.html").as_uri())
        check(page)
        assert not errors, errors
        print("ok", check.__name__)
