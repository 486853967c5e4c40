"""The site serves its own fonts, which come from npm."""

import shutil

from mlharbour.course import Course
from mlharbour.site.pictures import generated_folder

FACES = {
    "Megrim": ["400-normal"],
    "Quicksand": ["600-normal"],
    "Fira Sans": ["400-normal", "400-italic", "600-normal"],
}


def copy_fonts(course: Course) -> None:
    packages = course.root / "node_modules" / "@fontsource"
    if not packages.exists():
        print("The site will use your system's fonts. Its own need a working npm.")
        return
    folder = generated_folder(course) / "fonts"
    folder.mkdir(parents=True, exist_ok=True)
    rules = []
    for family, faces in FACES.items():
        package = family.lower().replace(" ", "-")
        shutil.copyfile(packages / package / "LICENSE", folder / f"{package}-licence.txt")
        for face in faces:
            name = f"{package}-latin-{face}.woff2"
            shutil.copyfile(packages / package / "files" / name, folder / name)
            weight, style = face.split("-")
            rules.append(
                f'@font-face {{ font-family: "{family}"; font-weight: {weight}; '
                f'font-style: {style}; font-display: swap; src: url("{name}"); }}\n'
            )
    (folder / "fonts.css").write_text("".join(rules), encoding="utf-8")
