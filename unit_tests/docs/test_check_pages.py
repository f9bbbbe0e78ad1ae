import contextlib
import io
import pathlib
import tempfile
import unittest

from check_pages import SKIPPED, check

FROM = "<!-- from: program.cpp -->\n"


def status(page, is_run=True, listing=""):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        root = pathlib.Path(folder).resolve()
        (root / "program.cpp").write_text("int main() {\n  a();\n  b();\n\n  a();\n  c();\n}\n")
        (root / "CMakeLists.txt").write_text(listing)
        (root / "README.md").write_text(page)
        return check(root, {root / "program.cpp"} if is_run else set())


def block(*lines):
    return "\n".join(["```cpp", *lines, "```\n"])


class Pages(unittest.TestCase):
    def test_excerpts_pass(self):
        for lines in (["a();", "c();"], ["b();", "a();"], ["int main() {", "  // ...", "}"]):
            self.assertEqual(status(FROM + block(*lines)), 0, lines)

    def test_other_code_fails(self):
        for lines in (["d();"], ["b();", "c();"], ["c();", "// ...", "b();"], ["a()"]):
            self.assertEqual(status(FROM + block(*lines)), 1, lines)

    def test_a_block_names_a_file_that_is_run(self):
        self.assertEqual(status(block("a();")), 1)
        self.assertEqual(status("<!-- from: other.cpp -->\n" + block("a();")), 1)
        self.assertEqual(status(FROM + block("a();"), is_run=False), 1)
        optional = "if(FFTW)\n  add_example(program)\nendif()\n"
        self.assertEqual(status(FROM + block("a();"), is_run=False, listing=optional), SKIPPED)

    def test_links_lead_somewhere(self):
        self.assertEqual(status("# With `./dev`\n[a](program.cpp) [b](README.md#with-dev)"), 0)
        self.assertEqual(status("[a](gone.md)"), 1)
        self.assertEqual(status("# Here\n[a](#there)"), 1)


if __name__ == "__main__":
    unittest.main()
