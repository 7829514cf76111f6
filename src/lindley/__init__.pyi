from . import agents as agents
from . import exact as exact
from . import probing as probing
from . import selection as selection
from .agents import GP, Linear, SklearnAgent, check_agent
from .core.errors import InputError, LindleyError, LindleyWarning
from .core.examples import Examples
from .core.protocols import Agent, Belief, Draws, Posterior
from .core.version import __version__
from .datasets import Dataset, load
from .exact import H, I, Joint
from .labelling import Selection, Session
from .labelling.certifying import Certification, Estimation
from .models import Model, load_model
from .models._estimators import AgentClassifier, AgentRegressor
from .reporting import Audit, Result
from .store import Run
from .study.audit import audit
from .study.certify import certify
from .study.check import Verdict, check
from .study.coreset import coreset
from .study.demo import demo
from .study.embed import Embedding, embed
from .study.estimate import estimate
from .study.fit import fit
from .study.forecast import forecast
from .study.info import Information, info
from .study.predict import predict
from .study.probe import probe
from .study.report import Report, report
from .study.score import score
from .study.select import select
from .study.simulate import simulate
from .web import label

__all__ = [
    "GP",
    "Agent",
    "AgentClassifier",
    "AgentRegressor",
    "Audit",
    "Belief",
    "Certification",
    "Dataset",
    "Draws",
    "Embedding",
    "Estimation",
    "Examples",
    "H",
    "I",
    "Information",
    "InputError",
    "Joint",
    "LindleyError",
    "LindleyWarning",
    "Linear",
    "Model",
    "Posterior",
    "Report",
    "Result",
    "Run",
    "Selection",
    "Session",
    "SklearnAgent",
    "Verdict",
    "__version__",
    "audit",
    "certify",
    "check",
    "check_agent",
    "coreset",
    "demo",
    "embed",
    "estimate",
    "fit",
    "forecast",
    "info",
    "label",
    "load",
    "load_model",
    "predict",
    "probe",
    "report",
    "score",
    "select",
    "simulate",
]
