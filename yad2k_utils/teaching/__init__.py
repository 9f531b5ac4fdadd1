"""The teaching kit: pictures, explorers, exercises and quizzes. docs/lessons.md describes it."""

from yad2k_utils.algorithm.arrays import Array
from yad2k_utils.data.colors import get_class_color
from yad2k_utils.teaching import scenes
from yad2k_utils.teaching.drawing import style
from yad2k_utils.teaching.drawing.canvas import Canvas
from yad2k_utils.teaching.drawing.charts import Bars, Chart, Table
from yad2k_utils.teaching.drawing.panel import Panel
from yad2k_utils.teaching.drawing.picture import Picture
from yad2k_utils.teaching.exercises.cases import Case, Mistake
from yad2k_utils.teaching.exercises.execution import Function, Implementation
from yad2k_utils.teaching.exercises.exercise import CHECK_HEIGHT, Exercise
from yad2k_utils.teaching.explorers.controls import Choice, Slider, Steps, Toggle
from yad2k_utils.teaching.explorers.draggable import DraggableBox, LinkedBox
from yad2k_utils.teaching.explorers.shell import Explorer
from yad2k_utils.teaching.labelling import label_images
from yad2k_utils.teaching.notebook_setup import set_up
from yad2k_utils.teaching.progress import show_progress
from yad2k_utils.teaching.quiz import Question, Quiz
from yad2k_utils.teaching.source_listing import show_source
