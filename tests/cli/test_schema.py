from conftest import REPOSITORY


def test_generated_files_are_current(gpuan):
    """If this fails, run scripts/regenerate."""
    assert (REPOSITORY / "schema/database.sql").read_text() == gpuan.run("schema", "--sql").out


def test_an_export_has_the_columns_that_schema_lists(gpuan, example):
    listed = [line.split()[0] for line in gpuan.run("schema", "kernels").out.splitlines()[1:]]
    listed.remove("step")  # options change it, so it is not exported
    assert [name for (name,) in gpuan.query(example, "SELECT name FROM pragma_table_info('kernels')")] == listed


def test_an_unknown_view_gets_the_nearest_name(gpuan):
    assert "'kernels'" in gpuan.run("schema", "kernel", status=2).error_line
