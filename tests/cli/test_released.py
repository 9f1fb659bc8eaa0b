"""Files of version 0.1 open whole.

released/log.jsonl holds runs of that version's scenarios and, last, of its sample_app with released/suppressions.txt.
Only its paths and host name were changed. Neither file may be edited.
"""

import html
import json

from samples import released_records
from support import APP, RELEASED, Case


class Released(Case):
    def test_every_run_and_finding_of_the_log_is_counted(self) -> None:
        result = self.fencepost("report", RELEASED / "log.jsonl", "--sarif", "-")
        summaries = released_records("summary")
        calls = sum(summary["calls"] for summary in summaries)
        self.assertRegex(result.stderr, rf"\Afencepost: summary: .* in {calls} calls")
        self.assertNotIn("incomplete", result.stderr)
        results = json.loads(result.stdout)["runs"][0]["results"]
        self.assertEqual({each["ruleId"] for each in results}, {each["rule"] for each in released_records("finding")})
        self.assertEqual(sum(each["occurrenceCount"] for each in results),
                         sum(counted["count"] for summary in summaries for counted in summary["findings"]))

    def test_every_part_of_each_finding_is_shown(self) -> None:
        for finding in released_records("finding"):
            self.write_log("log.jsonl", finding)
            parts = [finding["message"], finding["why"], finding["fix"], *finding["vuids"]]
            for side in finding["sides"]:
                parts += [side[key] for key in ("role", "command", "detail", "thread", "queue", "command_buffer")]
                parts += side["labels"]
            parts += [thread["last_call"]["command"] for thread in finding["threads"]]
            for output in (self.fencepost("report", "log.jsonl").stdout,
                           html.unescape(self.fencepost("report", "log.jsonl", "--html", "-").stdout)):
                self.assertEqual([part for part in parts if part not in output], [])

    def test_each_suppression_hides_what_it_did(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--suppressions", RELEASED / "suppressions.txt", "--", APP,
                       "shadow-map", "pass #2: depth", "frame[1]", "g-buffer", "by-function", "by-module", "reported",
                       status=66)
        suppressions = self.records("log.jsonl", "summary")[0]["suppressions"]
        self.assertEqual(suppressions, released_records("summary")[-1]["suppressions"])
        self.assertEqual([each["count"] for each in suppressions], [1, 1, 1, 1, 1, 1, 0, 0])
