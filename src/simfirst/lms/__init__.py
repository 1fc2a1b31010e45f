"""Each learning management system's file names and sheets, and the download that they come in."""

from simfirst.lms.blackboard import Blackboard
from simfirst.lms.brightspace import Brightspace
from simfirst.lms.canvas import Canvas
from simfirst.lms.moodle import Moodle

# In the order in which a download is tried. Canvas's names are the easiest to match by accident.
SYSTEMS = {system.name: system for system in (Moodle(), Blackboard(), Brightspace(), Canvas())}
