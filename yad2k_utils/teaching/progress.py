"""The table of the exercises that the learner has passed."""

from yad2k_utils.teaching.catalogue import get_exercise
from yad2k_utils.teaching.exercises.storage import filter_saved_names
from yad2k_utils.teaching.manifest import LESSONS
from yad2k_utils.teaching.markup import Markdown, escape_markdown


def show_progress() -> Markdown:
    """Return a table, by lesson, of the exercises whose saved answers pass their checks now."""
    names = [name for lesson in LESSONS for name in lesson.exercises]
    passed, problems = set(), []
    for name in filter_saved_names(names):
        try:
            answer = get_exercise(name).load_saved_answer()
        except ModuleNotFoundError as error:  # In a browser, for a lesson that needs TensorFlow.
            problems.append(f"- {name} is saved, but its check needs {error.name}.")
            continue
        if answer.is_learners:
            passed.add(name)
        else:
            problems.append(f"- {escape_markdown(answer.reason)}")
    summary = f"You have passed {len(passed)} of {len(names)} exercises."
    rows = [summary, "", "| Lesson | Exercises |", "|:--|:--|"]
    for lesson in LESSONS:
        marks = (f"**✓ {name}**" if name in passed else f"○ {name}" for name in lesson.exercises)
        rows.append(f"| {lesson.notebook_path.stem} | {' &ensp; '.join(marks)} |")
    if problems:
        rows += ["", *problems, "", "Every answer that has passed is also in `history`, beside it."]
    return Markdown("\n".join(rows), summary)
