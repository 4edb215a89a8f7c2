from motherlode import sample
from motherlode.sample import generator


def test_the_bundled_file_is_what_the_generator_makes():
    assert sample.path().read_bytes().replace(b"\r\n", b"\n") == generator.generate()
