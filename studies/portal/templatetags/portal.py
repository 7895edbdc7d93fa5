from django import template

from studies.portal.languages import native_name, own

register = template.Library()
register.filter(own)
register.filter(native_name)
