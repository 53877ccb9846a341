from django import template

from apps.scoring.presentation import describe_options

register = template.Library()
register.filter(describe_options)
