"""Every word of Pataka's own that a participant can see, on a page or in an email.

A study translates these as it does its own texts, by the English wording, so rewording one leaves
it untranslated in every study. `KEY_one` is the form of `KEY` for the number 1.
"""

# ruff: noqa: RUF001

import re

PLACEHOLDER = re.compile(r"%\((\w+)\)s")


def _(text: str) -> str:
    """Mark a text for `makemessages`."""
    return text


BY_PLACE = {
    "Every page": {
        "get_help": _("Get help"),
        "help": _("Help and support"),
        "emergency": _("If you are in danger now, call your local emergency number."),
        "progress": _("Step %(position)s of %(steps)s"),
        "consent_copy": _("Save a copy of your consent"),
        "leave": _("Leave the study"),
        "contact_link": _("Your contact details"),
        "choices_link": _("Your choices about your data"),
        "link_heading": _("Your personal link"),
        "link": _("This link is your way back to the study. Keep it to yourself."),
        "copy_link": _("Copy the link"),
        "link_copied": _("The link is copied."),
        "restricted": _(
            "To leave the study or change your details, use your personal link or contact the "
            "study's staff."
        ),
        "unsent_answers": _(
            "We could not reach the study, so some answers are not sent yet. They are kept on "
            "this device. We will keep trying, here or when you next open your link."
        ),
        "unsaved_answers": _(
            "Some answers are not sent yet, and this browser cannot keep them. Please leave this "
            "page open. We will keep trying."
        ),
        "unsent_take": _(
            "A recording on this device is not sent yet. We will keep trying, here or when you "
            "next open your link."
        ),
        "preview": _(
            "This is a preview. Nothing that you enter is analysed, and nobody is alerted."
        ),
        "synthetic": _(
            "This is a demonstration study. Its voices are synthetic, and its results say nothing "
            "about people."
        ),
        "back_to_study": _("Back to the study"),
        "continue": _("Continue"),
        "save": _("Save"),
        "saved": _("Your changes are saved."),
        "yes": _("Yes"),
        "no": _("No"),
    },
    "Joining": {
        "welcome": _("Welcome"),
        "language": _("Language"),
        "start": _("Start"),
        "begun_here": _(
            "Someone has started this study on this device. Continue only if that was you."
        ),
        "resume": _("Continue where you stopped"),
        "start_anew": _("Start as someone else"),
        "lost_link_heading": _("Already taking part?"),
        "lost_link": _(
            "Please do not start again. Open your personal link, which works in any browser. If "
            "you have lost it, the study's staff can give it to you."
        ),
        "lost_link_by_email": _("If you gave us your email address, we can send it there."),
        "send_link": _("Send me my link"),
        "link_sent": _(
            "If someone in this study has that address, their link is on its way. If nothing "
            "arrives in a few minutes, check your spam folder or contact the study's staff."
        ),
        "closed_heading": _("This study is not taking new people"),
        "closed": _("Thank you for your interest."),
        "joined_heading": _("You have already joined"),
        "joined": _("Please use the link that you were given then, or contact the study's staff."),
        "later_wave_heading": _("This is a later part of the study"),
        "later_wave": _("It is only for people who took part before."),
        "busy_heading": _("Too many people have joined from this network"),
        "busy": _("Please try again in an hour, or from another connection."),
        "unknown_heading": _("This link does not work"),
        "unknown": _(
            "Check that you have the whole of it, or ask the study's staff for a new one."
        ),
        "erased": _("The data that belonged to it has been erased."),
        "eligibility": _("Is this study for you?"),
        "ineligible_heading": _("Thank you for your interest"),
        "ineligible": _("This study is not the right one for you. We have not kept your answers."),
    },
    "Consent": {
        "consent": _("Before you begin"),
        "consent_changed": _("This text has changed. Please read it again."),
        "optional": _("Optional: you can take part without these"),
        "choices_stand": _("Your earlier choices about your data stay as they are."),
        "agree": _("I have read this, and I agree to take part."),
        "agree_required": _("Tick the box if you would like to take part."),
        "take_part": _("Take part"),
        "your_consent": _("Your consent"),
        "consent_version": _("Consent version %(number)s"),
        "agreed_on": _("Participant %(code)s agreed to this on %(when)s."),
        "choices": _(
            "Tick what you agree to. You can change this at any time, but data that has already "
            "been shared cannot be recalled."
        ),
    },
    "Self-harm: in the consent, and under the question": {
        "support": _("You do not have to face this alone"),
        "monitored_one": _(
            "If you report thoughts of self-harm, the study's staff aim to contact you within "
            "%(hours)s hour. This is not an emergency service."
        ),
        "monitored": _(
            "If you report thoughts of self-harm, the study's staff aim to contact you within "
            "%(hours)s hours. This is not an emergency service."
        ),
        "unmonitored": _(
            "Nobody watches your answers as they arrive, and nobody will contact you about them."
        ),
        "report_unsent": _(
            "Your answer has not reached the study, so its staff do not know of it. If you need "
            "help, please do not wait for them."
        ),
        "unreachable": _(
            "The study's staff have no way to reach you. You can add your details here:"
        ),
    },
    "Contact details and reminders": {
        "contact": _("How can we reach you?"),
        "contact_optional": _("You may leave this empty."),
        "contact_for_link": _("If you give an email address, we send you your personal link."),
        "contact_for_safety": _("Staff can only check on your safety if they can reach you."),
        "contact_for_future": _("You said that we may tell you about future studies."),
        "email": _("Email address"),
        "phone": _("Phone number"),
        "time_zone": _("Your time zone"),
        "remind_me": _("Email me when a visit is due."),
        "bad_email": _("Enter a valid email address."),
        "bad_phone": _("Enter a phone number in digits, with its country code."),
        "reminders_need_email": _("We need an address to send reminders to."),
        "reminders": _("Email reminders"),
        "reminders_on": _("Reminders are on"),
        "reminders_off": _("Reminders are off"),
        "stop_reminders": _("Stop the reminders"),
        "start_reminders": _("Send me reminders"),
    },
    "Questions": {
        "background": _("About you"),
        "today": _("About today"),
        "questionnaire": _("How you have been"),
        "question_number": _("Question %(number)s of %(count)s"),
        "back": _("Back"),
        "skip_question": _("Prefer not to say"),
        "answer_required": _("Please answer, or choose “%(skip)s”."),
        "choose": _("Please choose one of these."),
        "answer_hidden": _(
            "You have answered this already. Your answer is kept, and is not shown here."
        ),
        "bad_number": _("Enter a whole number from %(low)s to %(high)s."),
        "bad_whole_number": _("Enter a whole number."),
        "bad_text": _("Enter text of up to %(limit)s characters."),
    },
    "The microphone check": {
        "room": _("Your microphone and room"),
        "room_instructions": _(
            "Find a quiet place. Take off any wireless headphones, and hold the phone about a "
            "hand’s length from your mouth."
        ),
        "room_listening": _(
            "Stay silent for five seconds while we listen to the room. This sound is not kept."
        ),
        "room_fine": _("Your microphone works, and the room is quiet enough."),
        "room_noisy": _(
            "Your microphone works, but the room is a little noisy. Move somewhere quieter if you "
            "can. It is also fine to go on."
        ),
        "room_silent": _(
            "We heard nothing at all. Check that your microphone is not muted. If the room is just"
            " very quiet, you can go on."
        ),
        "room_offline": _("We cannot reach the study. Check your connection. We will keep trying."),
        "check": _("Check the microphone"),
        "check_again": _("Check again"),
        "skip_tasks": _("Skip all speaking tasks"),
        "opening": _("Opening the microphone. If your browser asks, choose Allow."),
        "unfit": _(
            "This browser cannot record here. Your answers are saved, and you can go on in another"
            " one."
        ),
        "in_app": _(
            "This page is open inside another app, which may block the microphone. If it does, "
            "choose “Open in browser” from the app’s menu."
        ),
        "denied": _(
            "The microphone is blocked. Tap the icon beside the address at the edge of your "
            "screen, open the site’s settings and allow the microphone. Then try again."
        ),
        "unavailable": _(
            "We could not open the microphone. Check your connection, end any call and close other"
            " apps that use it. Then try again."
        ),
        "needs_script": _("Recording needs JavaScript. Please turn it on and reload this page."),
        "other_browser": _(
            "To go on in another browser, paste this link into an up-to-date Chrome, Safari or "
            "Firefox. It is yours alone."
        ),
    },
    "Speaking tasks": {
        "take_number": _("Recording %(number)s of %(total)s"),
        "start_recording": _("Start recording"),
        "stop_recording": _("Stop recording"),
        "use_take": _("Use this recording"),
        "record_again": _("Record again"),
        "skip_task": _("Skip this task"),
        "recording": _("Recording"),
        "level": _("Sound level"),
        "your_take": _("Your recording"),
        "sending": _("Sending your recording"),
        "stops_after_one": _("The recording stops by itself after %(seconds)s second."),
        "stops_after": _("The recording stops by itself after %(seconds)s seconds."),
        "take_fine": _("That is recorded. You can listen to it first if you like."),
        "take_silent": _(
            "We heard nothing. Check that your microphone is not muted or covered, then record "
            "again."
        ),
        "take_no_voice": _(
            "We may have heard only the room. Have a listen. If you can hear yourself, the "
            "recording is fine."
        ),
        "take_clipped": _(
            "The sound was too strong for the microphone. Hold it a little further away and record"
            " again."
        ),
        "take_gaps": _(
            "The sound cut out in places. Close other apps, take off any wireless headphones and "
            "record again."
        ),
        "take_short_one": _(
            "That was a little short. If you can, record again for at least %(seconds)s second."
        ),
        "take_short": _(
            "That was a little short. If you can, record again for at least %(seconds)s seconds."
        ),
        "take_interrupted": _(
            "The recording was interrupted. Please try again, and keep this page on the screen "
            "until it ends."
        ),
        "take_device": _(
            "The microphone changed while you were speaking, so we cannot use that recording. "
            "Please record again."
        ),
        "take_refused": _("We could not use that recording. Please record again."),
        "take_earlier": _("Your earlier recording is still here, and you can use it instead."),
        "take_offline": _(
            "We cannot reach the study just now. Your recording is safe on this device. We will "
            "keep trying, here or when you next open your link."
        ),
        "take_unsaved": _(
            "We cannot reach the study just now. Please keep this page open, or the recording will"
            " be lost. We will keep trying."
        ),
        "skipped_task": _("You skipped “%(task)s”."),
        "skipped_tasks": _("You skipped the speaking tasks."),
        "undo_skip": _("Undo"),
        "stroop_example": _("For example, for this word you would say “%(answer)s”:"),
        "stroop_skip": _(
            "If you cannot see these four colours or tell them apart, please skip this task."
        ),
        "retake": _("On %(when)s, the study's staff asked you to record this again."),
        "retake_reason": _("The reason: %(reason)s"),
        "retake_until": _("You have until %(when)s."),
    },
    "Reasons for a retake": {
        "reason_noise": _("There was too much background noise."),
        "reason_quiet": _("We could not hear you well."),
        "reason_cut": _("The recording was cut off."),
        "reason_voices": _("Someone else was speaking."),
        "reason_task": _("The recording did not match the task."),
    },
    "The end of a visit": {
        "thanks": _("Thank you"),
        "all_saved": _("Everything is saved. You can close this page."),
        "completion_code": _("Your completion code"),
        "to_prolific": _("Return to Prolific"),
        "nothing_due": _("There is nothing to do just now"),
        "visit_missed": _("The time for your last visit has passed. That is all right."),
        "next_visit": _("Your next visit opens on %(when)s."),
        "your_code": _("If you contact the study's staff, give them this code: %(code)s"),
    },
    "Leaving": {
        "leave_heading": _("Leave the study?"),
        "leave_freely": _("You need no reason, and we will ask nothing more of you."),
        "leave_question": _("What should happen to your answers and recordings?"),
        "leave_keep": _("Keep them, but do not use them in new analyses or share them."),
        "leave_erase": _("Erase them. This cannot be undone."),
        "leave_confirm": _("Yes, leave the study"),
        "cancel": _("No, go back"),
        "left_heading": _("You have left the study"),
        "left": _("Thank you for your time. We will send you nothing more."),
        "erase_too": _("Erase my data as well"),
        "erase_heading": _("Erase your data?"),
        "erase": _(
            "Your answers, recordings and contact details will be erased. This cannot be undone."
        ),
        "erase_confirm": _("Yes, erase my data"),
        "erasing": _(
            "Your recordings, answers and contact details are being erased, and your link will "
            "stop working."
        ),
        "erasing_waits": _(
            "If staff are checking on your safety, they keep your answers, your email address and "
            "your phone number until they have finished, and may still contact you. Your "
            "recordings are erased straight away."
        ),
    },
    "Email. Others may see an inbox, so do not name the study or its subject": {
        "mail_hello": _("Hello,"),
        "mail_opening_subject": _("Your next session is ready"),
        "mail_closing_subject": _("Your session closes soon"),
        "mail_open_until": _(
            "Your next session is open until %(time)s. This link is for you alone:"
        ),
        "mail_stop": _("Replies to this email may not be read. To stop these reminders:"),
        "mail_invitation_subject": _("You are invited to take part in a study"),
        "mail_invitation": _(
            "You are invited to take part in a research study. You can read about it before you "
            "decide. This link is for you alone:"
        ),
        "mail_link_subject": _("Your personal link"),
        "mail_link": _(
            "Keep this email. With this link you can carry on where you stopped. It is for you "
            "alone:"
        ),
        "mail_retake_subject": _("Please make a recording again"),
        "mail_retake": _(
            "We would like you to make a recording again, by %(time)s. This link is for you alone:"
        ),
        "mail_reason": _("The reason: %(reason)s"),
        "mail_no_reply": _("Replies to this email may not be read."),
    },
}
WORDS = {key: text for words in BY_PLACE.values() for key, text in words.items()}
RETAKE_REASONS = tuple(BY_PLACE["Reasons for a retake"].values())


def site_texts() -> list[str]:
    """Each English text once, in the order of a visit."""
    return list(dict.fromkeys(WORDS.values()))


def placeholders(text: str) -> set[str]:
    """The names that are filled in when a text is shown. A translation must keep them.

    >>> sorted(placeholders(WORDS["progress"]))
    ['position', 'steps']
    """
    return set(PLACEHOLDER.findall(text))
