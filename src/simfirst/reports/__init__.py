"""What is handed back: feedback, the class report and the LMS's upload."""
