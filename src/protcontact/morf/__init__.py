"""Prediction of molecular recognition features (MoRFs): disordered stretches that bind."""
