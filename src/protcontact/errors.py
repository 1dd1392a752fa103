"""Every error and warning that protcontact raises on purpose."""


class ProtContactError(Exception):
    """Base of every error that protcontact raises on purpose.

    Examples
    --------
    >>> issubclass(InputError, ProtContactError)
    True
    """


class InputError(ProtContactError, ValueError):
    """An argument has a value that the call cannot use.

    Examples
    --------
    >>> import protcontact as pc
    >>> pc.Alignment.from_sequences(["ACDE"]).subsample(0)
    Traceback (most recent call last):
    protcontact.errors.InputError: depth must be ...
    """


class FormatError(InputError):
    """A file does not hold what its format requires.

    Attributes
    ----------
    source : str
        The file's name.
    cause : str
        What is wrong.
    line : int or None
        Where, counting from 1, if one line is at fault.

    Examples
    --------
    >>> print(FormatError("family.a3m", "a row is cut short", line=6))
    family.a3m, line 6: a row is cut short
    """

    def __init__(self, source: str, cause: str, line: int | None = None) -> None:
        super().__init__(source, cause, line)
        self.source, self.cause, self.line = source, cause, line

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}, line {self.line}"
        return f"{place}: {self.cause}"


class MemoryLimitError(ProtContactError, MemoryError):
    """A job was refused, before it allocated anything large, because it would not fit.

    Attributes
    ----------
    job : str
        What was asked for.
    needed, available : int
        Bytes.

    Examples
    --------
    >>> print(MemoryLimitError("the job", needed=9 * 10**9, available=4 * 10**9))
    the job needs about 9,000,000,000 bytes (9.0 GB) and 4.0 GB are available...
    """

    def __init__(self, job: str, needed: int, available: int) -> None:
        super().__init__(job, needed, available)
        self.job, self.needed, self.available = job, needed, available

    def __str__(self) -> str:
        return (
            f"{self.job} needs about {self.needed:,} bytes ({self.needed / 1e9:.1f} GB) and "
            f"{self.available / 1e9:.1f} GB are available; split the target into domains "
            "or use a machine with more memory"
        )


class UnknownChannelError(ProtContactError, KeyError):
    """A feature stack has no channel of that name.

    Examples
    --------
    >>> import protcontact as pc
    >>> pc.FeatureStack.from_alignment(pc.Alignment.from_sequences(["ACDE"]))["colour"]
    Traceback (most recent call last):
    protcontact.errors.UnknownChannelError: ...
    """


class NotFittedError(ProtContactError, RuntimeError):
    """A model was used before it had been trained.

    Examples
    --------
    >>> import protcontact as pc
    >>> pc.MoRFPredictor.sharma2016().predict("MEEPQSD")
    Traceback (most recent call last):
    protcontact.errors.NotFittedError: ...
    """


class LanguageModelError(ProtContactError, RuntimeError):
    """ESM-2 cannot be loaded. The message says what to install or fetch.

    Examples
    --------
    >>> import tempfile
    >>> import protcontact as pc
    >>> with tempfile.TemporaryDirectory() as empty:
    ...     pc.MoRFPredictor.pretrained("esm", language_model=empty)
    Traceback (most recent call last):
    protcontact.errors.LanguageModelError: ...
    """


class SearchError(ProtContactError, RuntimeError):
    """A search could not be run or finished. The message says what to do.

    Examples
    --------
    >>> import protcontact as pc
    >>> pc.search.homologues("MTEYKLVVVG", "missing.fasta")
    Traceback (most recent call last):
    protcontact.errors.SearchError: there is no sequence database at missing.fasta...
    """


class ShallowAlignmentWarning(UserWarning):
    """The alignment has too few different sequences for a reliable prediction.

    Examples
    --------
    >>> import warnings
    >>> import protcontact as pc
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = pc.couplings.plm(pc.Alignment.from_sequences(["ACDE"]))
    >>> caught[0].category.__name__
    'ShallowAlignmentWarning'
    """


class OddLetterWarning(UserWarning):
    """A character that is no residue was read as X, so that a batch could go on.

    Examples
    --------
    >>> import warnings
    >>> import protcontact as pc
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = list(pc.MoRFPredictor.pretrained().predict_many(["MEEP?SD"]))
    >>> caught[0].category.__name__
    'OddLetterWarning'
    """
