"""Folders as people have them: each gives the right classes, or a message that says what to do."""

import shutil

import pytest

import mlharbour
from mlharbour.common.errors import HarbourError
from mlharbour.data.folder.layout import read_layout

pytestmark = pytest.mark.usefixtures("data_folder")


def both(pattern):
    return [pattern.replace("PET", pet) for pet in ("cat", "dog")]


# The files, how many end up in each split, and a part of the note if there must be one.
LAYOUTS = {
    "splits inside themselves": (
        [
            *both("seg_train/seg_train/PET/{}.jpg"),
            *both("seg_test/seg_test/PET/{}.jpg"),
            "seg_pred/seg_pred/{}.jpg",
        ],
        {"train": 16, "test": 16},
        "8 unlabelled",
    ),
    "splits with long names": (
        [*both("Training Set/PET/{}.jpg"), *both("ValidationData/PET/{}.jpg")],
        {"train": 16, "validation": 16},
        "",
    ),
    "splits inside classes": (
        [*both("PET/train/{}.jpg"), *both("PET/test/{}.jpg")],
        {"train": 16, "test": 16},
        "",
    ),
    "as it was unzipped": (both("archive/pets/PET/{}.jpg"), {"train": 16}, ""),
    "a folder inside each class": (both("PET/images/{}.jpg"), {"train": 16}, ""),
    "unlabelled test": ([*both("train/PET/{}.jpg"), "test/{}.jpg"], {"train": 16}, "8 unlabelled"),
    "unknown test": (
        [*both("train/PET/{}.jpg"), "test/unknown/{}.jpg"],
        {"train": 16},
        "8 unlabelled",
    ),
    "labels in names": ([*both("train/PET.{}.jpg"), "test1/{}.jpg"], {"train": 16}, "files' names"),
    "only names": (both("images/PET_{}.jpg"), {"train": 16}, "files' names"),
    "two cameras": ([*both("PET/IMG_{}.jpg"), *both("PET/DSC{}.jpg")], {"train": 32}, ""),
    "one class with no test": (
        [*both("PET/train/{}.jpg"), "cat/test/{}.jpg"],
        {"train": 16, "test": 8},
        "",
    ),
    "odd formats": (["cat/{}.ppm", "dog/{}.tga"], {"train": 16}, ""),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_classes_are_found(fill, name):
    patterns, sizes, note = LAYOUTS[name]
    layout = read_layout(fill(*patterns))
    assert all(entry.label in ("cat", "dog") for entry in layout.entries)
    assert all(entry.label in "/".join(entry.path.parts[-3:]) for entry in layout.entries)
    splits = [entry.split for entry in layout.entries]
    assert {split: splits.count(split) for split in splits} == sizes
    assert note in " ".join(layout.notes)


AMBIGUOUS = {
    "images and masks": ([*both("images/PET/{}.jpg"), *both("masks/PET/{}.png")], "images"),
    "a second copy inside": ([*both("PET/{}.jpg"), *both("copy/PET/{}.jpg")], "copy"),
    "a dataset beside examples": ([*both("seg_train/PET/{}.jpg"), "examples/{}.jpg"], "seg_train"),
    "flat images and masks": (["images/{}.jpg", "masks/{}.png"], "images"),
    "splits in another language": (
        [*both("ensayo/PET/{}.jpg"), *both("prueba/PET/{}.jpg")],
        "ensayo",
    ),
    "names in another language": ([*both("ensayo/PET.{}.jpg"), "prueba/{}.jpg"], "ensayo"),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_what_can_be_read_two_ways_is_refused_until_it_is_settled(fill, name):
    patterns, suggestion = AMBIGUOUS[name]
    root = fill(*patterns)
    with pytest.raises(HarbourError, match=r"classes\.txt") as refusal:
        read_layout(root)
    assert f"--data {root / suggestion}" in str(refusal.value)
    folders = {path.name for path in root.iterdir()}
    (root / "classes.txt").write_text("\r\n".join(folders) + "\r\n\r\n", encoding="utf-8-sig")
    assert {entry.label for entry in read_layout(root).entries} == folders


@pytest.mark.parametrize(
    "classes",
    [
        ("positive_test", "negative_test"),
        ("freight_train", "tram"),
        ("car", "train", "unknown"),
        ("text", "image", "table"),
    ],
)
def test_classes_can_have_any_names_and_other_tables_beside_them(fill, classes):
    root = fill(*(f"{name}/{{}}.jpg" for name in classes))
    (root / "class_dict.csv").write_text("id,class\n0,one\n1,two")
    (root / "sources.csv").write_text("".join(f"{classes[0]}/{n}.jpg,page {n}\n" for n in range(8)))
    assert {entry.label for entry in read_layout(root).entries} == set(classes)


def test_a_list_of_classes_leaves_other_folders_out(fill):
    root = fill(*both("PET/{}.jpg"), "outputs/{}.png")
    (root / "classes.txt").write_text("Cat\ndog")
    layout = read_layout(root)
    assert {entry.label for entry in layout.entries} == {"cat", "dog"}
    assert "outputs: it is not in classes.txt" in layout.notes[0]


def test_a_folder_is_read_the_same_for_a_second_size(fill, course):
    root = fill(*both("PET/train/{}.jpg"), *both("PET/test/{}.jpg"))
    (root / "classes.txt").write_text("cat\ndog")
    result = mlharbour.sweep("tiny", {"image_size": [16, 20]}, data=root, seeds=[0])
    assert [trial.val_images for trial in result.record.trials] == [2, 2]


def test_splits_with_no_labels_are_not_classes(fill):
    with pytest.raises(HarbourError, match="Nothing gives the classes"):
        read_layout(fill("train_images/{}.jpg", "test_images/{}.jpg"))


def test_a_file_with_no_ending_is_an_image_if_it_opens(fill, scene, save):
    save(scene(), "cat/download", format="jpeg")
    assert len(read_layout(fill(*both("PET/{}.jpg"))).entries) == 17


def test_an_archive_is_to_be_unzipped(fill, cli, course):
    archive = shutil.make_archive("pets", "zip", fill(*both("PET/{}.jpg")))
    assert "Unzip it" in cli("run", "tiny", "--data", archive, fails=True).error


@pytest.mark.parametrize("has_its_folder", [False, True])
def test_a_class_with_no_test_images_is_named(fill, cli, course, has_its_folder):
    root = fill(*both("train/PET/{}.jpg"), "test/cat/{}.jpg")
    if has_its_folder:
        (root / "test" / "dog").mkdir()
    output = cli("run", "tiny", "--data", root).output
    assert "The test score leaves out dog" in output
    assert ["dog", "7", "1", "0"] in [line.split() for line in output.splitlines()]


LABELS = {f"{number:03}": ("chat", "âne")[number % 2] for number in range(8)}


def table(row="{name}.jpg,{label}", heading="file,label", end="\n", encoding="utf-8"):
    rows = [
        row.format(name=name, label=label, number=int(name), other=7 - int(name))
        for name, label in LABELS.items()
    ]
    return end.join(filter(None, [heading, *rows])).encode(encoding)


TABLES = {
    "plain": table(),
    "from Excel in France": table("{name};{label}", "id;label", "\r\n", "utf-8-sig"),
    "from an old Mac": table(end="\r"),
    "with tabs": table("{name}.jpg\t{label}", "file\tbreed"),
    "with no heading": table(heading=""),
    "with a title": table("{name}.jpg,{label},,", "sep=,\nMy pets,,,\n,,,\nfile,label,,")
    + b"\n,,,\n",
    "quoted and spaced": table('"{name}.JPG", "{label} "', "File , Label"),
    "with its zeros dropped": table("{number},{label}"),
    "with decimals": table("{number}.0,{label}"),
    "from pandas": table("{other},{number},{label}", ",id,species"),
    "with row numbers": table("{other},{number},{label}", "id,image_id,label"),
    "with a gap": table("{name}.jpg,\N{NO-BREAK SPACE}{label}") + b"\n000.jpg,#N/A",
    "with more columns": table("{label},{other},{name}.jpg,640", "class,id,image,width"),
    "with paths from Windows": table(r"C:\pets\train\{name}.jpg,{label}"),
    "with accents from a Mac": table().decode().replace("â", "a\u0302", 1).encode(),
}


@pytest.fixture
def flat(fill):
    root = fill("train/{:03}.jpg", "test/{:03}.jpg")
    (root / "sample_submission.csv").write_text("id,label\n000,chat\n001,chat")
    return root


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_the_same_labels_however_it_was_saved(flat, name):
    (flat / "labels.csv").write_bytes(TABLES[name])
    for source in (flat, flat / "labels.csv"):
        layout = read_layout(source)
        assert {entry.path: entry.label for entry in layout.entries} == {
            flat / "train" / f"{name}.jpg": label for name, label in LABELS.items()
        }
        assert f"8 unlabelled images, such as {flat / 'test'}" in " ".join(layout.notes)


BAD_TABLES = {
    "Line 3 .* is not in UTF-8": table(encoding="cp1252"),
    "labels.csv is not in UTF-8": table(encoding="utf-16"),
    "Line 10 .* names 'gone.jpg'": table() + b"\ngone.jpg,chat",
    "spreadsheet has rounded": table() + b"\n1.2E+15,chat",
    "Line 1 .* names 'gone.jpg'": b"gone.jpg,chat\n" + table(heading=""),
    "names 'val/001.jpg'": table() + b"\nval/001.jpg,chat",
    "Two columns": table("{other},{number},{label}", "a,b,label"),
    "listed twice": table() + b"\n001.jpg,chat",
    "Chat and chat differ only": table().replace(b"chat", b"Chat", 1),
    "which column holds": table("{name}.jpg,{label},red", "file,kind,colour"),
    "more cells than the first": table().replace(b"chat", b"chat, gris", 1),
    "damaged at line": table().replace(b"chat", b'"chat', 1),
}


@pytest.mark.parametrize("message", BAD_TABLES)
def test_a_fault_in_a_table_is_named(flat, message):
    (flat / "labels.csv").write_bytes(BAD_TABLES[message])
    with pytest.raises(HarbourError, match=message):
        read_layout(flat)


def test_a_workbook_is_to_be_saved_as_csv(flat):
    (flat / "labels.xlsx").write_bytes(b"PK")
    with pytest.raises(HarbourError, match=r"labels\.xlsx is not a CSV file"):
        read_layout(flat)


def test_tables_can_give_the_splits(fill):
    root = fill("images/{:03}.jpg")
    heading, *rows = table().splitlines()
    (root / "train.csv").write_bytes(b"\n".join([heading, *rows[:6]]))
    (root / "test.csv").write_bytes(b"\n".join([heading, *rows[6:]]))
    splits = {entry.path.stem: entry.split for entry in read_layout(root).entries}
    assert splits == {name: "train" if int(name) < 6 else "test" for name in LABELS}


def test_folders_that_disagree_with_a_table_are_not_taken_for_classes(course, cli, scene, save):
    for name in LABELS:
        root = save(scene(), f"part_{int(name) // 4}/{name}.jpg")
    (root / "labels.csv").write_bytes(table())
    assert "pass it as --data" in cli("run", "tiny", "--data", root, fails=True).error
    assert "always answering chat" in cli("run", "tiny", "--data", root / "labels.csv").output


@pytest.mark.parametrize(
    "content",
    [
        table() + b"\ngone.jpg,chat",
        table("{name},{label},3", "id,dx,age"),
        table(encoding="utf-16"),
    ],
)
def test_a_faulty_table_does_not_make_parts_into_classes(scene, save, content):
    for name in LABELS:
        root = save(scene(), f"part_{int(name) // 4}/{name}.jpg")
    (root / "metadata.csv").write_bytes(content)
    with pytest.raises(HarbourError, match=r"metadata\.csv"):
        read_layout(root)


@pytest.mark.parametrize(
    "other", [table("{name},f{other}", "id,sex"), table("{name},chat", "id,label")]
)
def test_a_test_table_with_no_real_labels_gives_none(flat, other):
    (flat / "train.csv").write_bytes(table("{name},f,{label}", "id,sex,label"))
    (flat / "test.csv").write_bytes(other)
    assert {entry.split for entry in read_layout(flat).entries} == {"train"}


def test_a_table_beside_class_folders_gives_their_splits(fill):
    root = fill(*both("PET/{}.jpg"))
    rows = [
        f"{pet}/{n}.jpg,{pet == 'cat'},{'train' if n else 'test'}"
        for pet in ("cat", "dog")
        for n in range(8)
    ]
    (root / "labels.csv").write_text("\n".join(["file,label,split", *rows]))
    tested = {
        (each.label, each.path.name) for each in read_layout(root).entries if each.split == "test"
    }
    assert tested == {("cat", "0.jpg"), ("dog", "0.jpg")}
