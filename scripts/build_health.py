"""Build ndsviz/data/health.parquet from statsmodels' copy of the RAND Health Insurance Experiment (public domain)."""

from pathlib import Path

from statsmodels.datasets import randhie

TARGET = Path(__file__).resolve().parent.parent / "ndsviz" / "data" / "health.parquet"

if __name__ == "__main__":
    data = randhie.load_pandas().data.drop(columns=["hlthg", "hlthf"])  # other answers to the same question
    # People repeat across years with no id. All but the visits are fixed for a person, so rows that agree
    # on those stay on one side of every split.
    data["person"] = data.groupby(["lncoins", "idp", "lpi", "fmde", "physlm", "disea"]).ngroup()
    data.to_parquet(TARGET, index=False, compression="zstd", compression_level=19)
