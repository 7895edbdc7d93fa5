"""The people in a study: enrolment, consent, visits and answers."""
