import gc
import os
import threading

from django.core.wsgi import get_wsgi_application
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "veritas_site.settings")
application = get_wsgi_application()
import_string("veritas_site.urls.urlpatterns")
gc.freeze()  # a full collection of all that is imported would stall a request
threading.Thread(target=import_string("apps.scoring.warming.warm_up"), daemon=True).start()
