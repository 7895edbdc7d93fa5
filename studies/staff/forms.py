"""Forms that keep what was typed, and that never overwrite what their user did not see."""

import json
from collections.abc import Callable
from typing import Any, cast

from django import forms
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from analysis.errors import Refused

OUT_OF_DATE = "This changed after you opened the page, so nothing was done. Check it and try again."
CHANGED_MEANWHILE = (
    "Someone changed this to “{}” after you opened the page. Save again to replace that with yours."
)


def attempt(form: forms.BaseForm, action: Callable[[dict[str, Any]], object]) -> bool:
    """Call `action` with a valid form's data, and say if it worked. A refusal shows on the form."""
    if form.is_valid():
        try:
            action(form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return form.is_valid()


def fingerprint(*state: Any) -> str:
    """A keyed hash of what a page shows, which `{% seen %}` puts in a form."""
    text = json.dumps(state, sort_keys=True, default=str)
    return salted_hmac("seen", text, algorithm="sha256").hexdigest()


def require_seen(request: HttpRequest, *state: Any) -> None:
    """Refuse a form unless its page showed this state, as given to `{% seen %}`.

    Read the state under a lock, in the transaction that acts on it.
    """
    if request.POST.get("seen") != fingerprint(*state):
        raise Refused(OUT_OF_DATE)


class MergeChanges(forms.BaseForm):
    """Makes an edit form save only what its user changed. List it before `Form` or `ModelForm`.

    The page sends back the values that it showed. A field that the user left alone takes today's
    initial value. One that someone else has changed too gets an error that gives their value, and
    is saved when the form is sent again.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data = self.data.copy()  # type: ignore[attr-defined]

    def __getitem__(self, name: str) -> forms.BoundField:
        bound = super().__getitem__(name)
        bound.field.show_hidden_initial = True
        return bound

    def clean(self) -> dict[str, Any] | None:
        for bound in self:
            if bound.name in self.cleaned_data and not bound.field.disabled:
                self._merge(bound)
        return super().clean()

    def _merge(self, bound: forms.BoundField) -> None:
        field, data = bound.field, cast(Any, self.data)
        if bound.html_initial_name not in data:
            return
        shown = field.hidden_widget().value_from_datadict(data, self.files, bound.html_initial_name)
        if not field.has_changed(bound.initial, shown):
            return
        now = field.prepare_value(bound.initial)
        texts = (
            [str(v) for v in now] if isinstance(now, list) else ["" if now is None else str(now)]
        )
        if bound.name not in self.changed_data:
            data.setlist(bound.html_name, texts)
            self.cleaned_data[bound.name] = field.clean(bound.data)
        elif field.has_changed(bound.initial, bound.data):
            self.add_error(bound.name, CHANGED_MEANWHILE.format(", ".join(texts)))
        data.setlist(bound.html_initial_name, texts)
