from . import explorers as explorers
from .exercises import check as check
from .explorers.exploring import explore as explore
from .figures import show as show
