"""What a user would run in place of each command: a few lines on the usual libraries.

Each takes the command's arguments, imports only what it needs, and returns the work. Where the
command writes a table, the peer writes the same columns, so that one judge reads both.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Rows(NamedTuple):
    """A data set, with the ids by which Lindley knows its rows."""

    inputs: Any
    labels: np.ndarray
    is_test: np.ndarray
    ids: Any = None

    def split(self) -> tuple:
        """The training inputs and labels, and then those for testing."""
        train, test = ~self.is_test, self.is_test
        return self.inputs[train], self.labels[train], self.inputs[test], self.labels[test]


def texts() -> tuple[Callable[[str], Rows], Any]:
    """A reader, and a model for what it reads: MiniLM's vectors and logistic regression."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression

    encoder = SentenceTransformer(_MINILM, device="cpu")

    def read(path: str) -> Rows:
        frame = pd.read_csv(path)
        return _rows(frame, encoder.encode(frame["text"].tolist()))

    return read, LogisticRegression(C=3, max_iter=1000)


def tags():
    """TF-IDF, and a logistic regression for each tag."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer

    def read(path: str) -> Rows:
        frame = pd.read_csv(path)
        matrix = MultiLabelBinarizer().fit_transform(frame["label"].map(json.loads))
        return _rows(frame, frame["text"])._replace(labels=matrix)

    return read, make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=10)))


def table():
    """Boosted trees."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    return _read_table, HistGradientBoostingClassifier(random_state=0)


def prices():
    """Boosted trees, for a number."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    return _read_table, HistGradientBoostingRegressor(random_state=0)


def images():
    """Logistic regression on the pixels' principal components."""
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    return read_images, make_pipeline(PCA(80, random_state=0), LogisticRegression(max_iter=1000))


def words():
    """Logistic regression on each word's character n-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    def read(path: str) -> Rows:
        found = []
        for file in sorted(Path(path).glob("*")) or [Path(path)]:
            word, tag = (1, 3) if file.suffix == ".conllu" else (0, 1)
            lines = [line.split("\t") for line in file.read_text(encoding="utf-8").splitlines()]
            found += [(each[word], each[tag], file.stem) for each in lines if len(each) > 1]
        frame = pd.DataFrame(found, columns=["word", "label", "split"])
        return _rows(frame, frame["word"])

    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4))
    return read, make_pipeline(grams, LogisticRegression(C=10, max_iter=1000))


def read_images(path: str) -> Rows:
    """The pixels of a folder of images, from 0 to 1."""
    from PIL import Image

    files = sorted(Path(path).glob("*/*/*.jpg"))
    pixels = np.stack([np.asarray(Image.open(file)).ravel() for file in files]) / np.float32(255)
    ids = np.array([file.relative_to(path).as_posix() for file in files])
    labels = np.array([file.parent.name for file in files])
    return Rows(pixels, labels, np.char.startswith(ids, "test/"), ids)


def _read_table(path: str) -> Rows:
    frame = pd.read_csv(path)
    inputs = frame.drop(columns=["label", "split"], errors="ignore")
    return _rows(frame, inputs.astype(dict.fromkeys(inputs.select_dtypes("str"), "category")))


def _rows(frame: pd.DataFrame, inputs: Any) -> Rows:
    is_test = frame["split"] == "test" if "split" in frame else np.zeros(len(frame), bool)
    return Rows(inputs, frame["label"].to_numpy(), np.asarray(is_test))


def _standardised(inputs: pd.DataFrame) -> np.ndarray:
    columns = pd.get_dummies(inputs).astype(float)
    return ((columns - columns.mean()) / columns.std()).to_numpy()


def _plotter() -> Callable[[pd.DataFrame, str], None]:
    """A function that saves a table of curves, and draws its mean accuracy as PNG and PDF."""
    from matplotlib.figure import Figure

    def plot(curves: pd.DataFrame, out: str) -> None:
        Path(out).mkdir(exist_ok=True)
        curves.to_csv(Path(out, "curves.csv"), index=False)
        axes = (figure := Figure()).subplots()
        by_size = curves.groupby("n")["accuracy"]
        axes.fill_between(by_size.min().index, by_size.min(), by_size.max(), alpha=0.3)
        axes.semilogx(by_size.mean())
        for suffix in ("png", "pdf"):
            figure.savefig(Path(out, f"curves.{suffix}"), dpi=200)

    return plot


def probe(kind: Callable, data: str, *, out: str, sizes: list, repeats: int, **_: Any):
    """One fit for each size and random order."""
    from sklearn.base import clone

    (read, model), plot = kind(), _plotter()

    def work():
        inputs, labels, *test = read(data).split()
        points = []
        for repeat in range(repeats):
            order = np.random.default_rng(repeat).permutation(len(labels))
            for rows in (order[: None if n == "all" else n] for n in sizes):
                fitted = clone(model).fit(inputs.iloc[rows], labels[rows])
                points.append((len(rows), fitted.score(*test)))
        plot(pd.DataFrame(points, columns=["n", "accuracy"]), out)

    return work


def embed(data: str, *, out: str, rep: str):
    """An image model's class token, through transformers."""
    import torch
    from PIL import Image
    from transformers import AutoModel

    name, size = rep.removeprefix("hf:").removesuffix("px").split("+")
    model = AutoModel.from_pretrained(name)
    mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])

    def work():
        files, vectors = sorted(Path(data).glob("*/*/*.jpg")), []
        for start in range(0, len(files), 32):
            batch = [Image.open(file).resize([int(size)] * 2) for file in files[start : start + 32]]
            pixels = (np.stack(batch) / np.float32(255) - mean) / deviation
            with torch.inference_mode():
                vectors.append(model(torch.from_numpy(pixels).permute(0, 3, 1, 2)).pooler_output)
        np.save(out, torch.cat(vectors).numpy())

    return work


def report(run: str, *, out: str):
    """A figure from a table."""
    plot = _plotter()
    return lambda: plot(pd.read_csv(Path(run, "curves.csv")), out)


def select(data: str, *, out: str, budget: int):
    """BADGE, from scikit-activeml."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import Badge

    read, model = texts()

    def work():
        rows = read(data)
        codes = pd.factorize(rows.labels)[0]
        learner, method = SklearnClassifier(model, missing_label=-1), Badge(missing_label=-1)
        method.set_params(random_state=0)
        picks = method.query(rows.inputs, codes, learner, batch_size=budget)
        pd.DataFrame({"row": picks}).to_csv(out, index=False)

    return work


def forecast(data: str, *, out: str):
    """A power law through scikit-learn's cross-validated learning curve."""
    from sklearn.model_selection import KFold, learning_curve

    (read, model), plot = table(), _plotter()

    def work():
        rows = read(data)
        known = pd.notna(rows.labels)
        sizes, _, scores = learning_curve(model, rows.inputs[known], rows.labels[known], cv=KFold())
        power_law = np.polyfit(np.log(sizes), np.log(1 - scores.mean(axis=1)), 1)
        ahead = known.sum() * np.array([1, 2, 4])
        accuracy = 1 - np.exp(np.polyval(power_law, np.log(ahead)))
        plot(pd.DataFrame({"n": ahead, "accuracy": accuracy}), out)

    return work


def audit(kind: Callable, data: str, *, out: str, **_: Any):
    """The scores of cleanlab, after five fits."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.model_selection import KFold, cross_val_predict

    read, model = kind()

    def work():
        rows, folds = read(data), KFold(shuffle=True, random_state=0)
        codes = pd.factorize(rows.labels)[0]
        left_out = cross_val_predict(model, rows.inputs, codes, cv=folds, method="predict_proba")
        ranked = get_label_quality_scores(codes, left_out).argsort()
        pd.DataFrame({"row": ranked}).to_csv(out, index=False)

    return work


def fit(kind: Callable, data: str, *, out: str, **_: Any):
    """It saves the model, and returns its test score: accuracy, R² or micro-F1."""
    import joblib
    from sklearn.metrics import f1_score

    read, model = kind()

    def work():
        inputs, labels, test_inputs, test_labels = read(data).split()
        joblib.dump(model.fit(inputs, labels), out)
        if kind is tags:
            return f1_score(test_labels, model.predict(test_inputs), average="micro")
        return model.score(test_inputs, test_labels)

    return work


def predict(kind: Callable, model: str, data: str, *, out: str):
    """With the model that `fit` here saved beside Lindley's."""
    import joblib

    read, _ = kind()

    def work():
        fitted = joblib.load(Path(model).with_suffix(".joblib"))
        chances = fitted.predict_proba(read(data).inputs)
        columns = {"predicted": fitted.classes_[chances.argmax(1)], "confidence": chances.max(1)}
        pd.DataFrame(columns).to_csv(out, index_label="row")

    return work


def certify(predictions: str, *, out: str, labels: str, max_error: float):
    """The threshold falls while a binomial bound on the share of wrong labels allows it."""
    from scipy.stats import beta

    def work():
        rows, checks = pd.read_csv(predictions), pd.read_csv(labels)
        checked = rows.loc[checks["row"]]
        errors = checked["confidence"][
            checked["predicted"].to_numpy() != checks["label"].to_numpy()
        ]
        counts = np.arange(len(checks))
        allowed = np.sum(beta.ppf(0.95, counts + 1, len(checks) - counts) <= max_error)
        threshold = np.r_[np.sort(errors)[::-1], np.zeros(len(checks))][allowed - 1]
        is_accepted = rows["confidence"] > threshold
        rows["label"] = rows["predicted"].where(is_accepted)
        rows["source"] = np.where(is_accepted, "model", "")
        rows.loc[checks["row"], "label"] = checks["label"].to_numpy()
        rows.loc[checks["row"], "source"] = "person"
        rows.to_csv(out, index=False)

    return work


def estimate(predictions: str, *, out: str, labels: str):
    """Each class's share, by ppi-python."""
    from ppi_py import ppi_mean_ci

    def work():
        guessed, checks = pd.read_csv(predictions)["predicted"], pd.read_csv(labels)
        shares = []
        for name in guessed.unique():
            said = (guessed == name).to_numpy(float)
            truth = (checks["label"] == name).to_numpy(float)
            low, high = ppi_mean_ci(truth, said[checks["row"]], said, alpha=0.05)
            shares.append(("share", name, low.item(), high.item()))
        pd.DataFrame(shares, columns=["quantity", "class", "low", "high"]).to_csv(out, index=False)

    return work


def coreset(data: str, *, out: str, budget: int):
    """The images nearest to the centres of k-means in each class."""
    from sklearn.cluster import KMeans

    def work():
        rows, picks = read_images(data), []
        for name in (classes := np.unique(rows.labels)):
            own = np.flatnonzero((rows.labels == name) & ~rows.is_test)
            clusters = KMeans(budget // len(classes), random_state=0)
            picks += list(own[clusters.fit_transform(rows.inputs[own]).argmin(axis=0)])
        pd.DataFrame({"id": rows.ids[picks]}).to_csv(out, index=False)

    return work


def score(predictions: str, *, out: str, method: str):
    """BALD by its formula."""
    from scipy.stats import entropy

    def work():
        chances = np.load(predictions)
        bald = entropy(chances.mean(axis=1), axis=1) - entropy(chances, axis=2).mean(axis=1)
        pd.Series(bald, name="score").sort_values(ascending=False).to_csv(out, index_label="row")

    return work


def simulate(data: str, *, out: str, budget: int, batch_size: int, method: list):
    """Margin sampling and random rows, by scikit-activeml, in five trials."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import RandomSampling, UncertaintySampling
    from sklearn.linear_model import LogisticRegression

    plot = _plotter()

    def trial(name: str, seed: int, inputs, codes, *test):
        settings = {"missing_label": -1, "random_state": seed}
        learner = SklearnClassifier(LogisticRegression(), classes=np.unique(codes), **settings)
        known = np.full(len(codes), -1)
        for n in range(0, budget, batch_size):
            if name == "uniform" or n == 0:
                picks = RandomSampling(**settings).query(inputs, known, batch_size=batch_size)
            else:
                sampling = UncertaintySampling("margin_sampling", **settings)
                picks = sampling.query(inputs, known, learner, False, batch_size=batch_size)
            known[picks] = codes[picks]
            yield name, n + batch_size, learner.fit(inputs, known).score(*test)

    def work():
        rows = _read_table(data)
        split = Rows(_standardised(rows.inputs), pd.factorize(rows.labels)[0], rows.is_test).split()
        trials = (trial(name, seed, *split) for name in ("uniform", "margin") for seed in range(5))
        points = [point for each in trials for point in each]
        plot(pd.DataFrame(points, columns=["method", "n", "accuracy"]), out)

    return work


def info(data: str, expression: str):
    """I[cut; color | clarity], by dit on the counts of pandas."""
    import dit

    def work():
        shares = pd.read_csv(data).value_counts(["cut", "color", "clarity"], normalize=True)
        joint = dit.Distribution(shares.index.tolist(), shares.to_numpy())
        return dit.multivariate.coinformation(joint, [[0], [1]], [2])

    return work


def check(claim: str, *, tables: int):
    """Whether H[X | Y, Z] <= H[X | Y] on random tables, by dit."""
    import dit
    from dit.shannon import conditional_entropy

    def work():
        rng = np.random.default_rng(0)
        cells = (rng.dirichlet(np.ones(27)).reshape(3, 3, 3) for _ in range(tables))
        return all(
            conditional_entropy(each, [0], [1, 2]) <= conditional_entropy(each, [0], [1]) + 1e-9
            for each in map(dit.Distribution.from_ndarray, cells)
        )

    return work
