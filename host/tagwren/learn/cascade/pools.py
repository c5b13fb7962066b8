"""The templates from which a cascade chooses. None is particular to a language."""

# The usual ones are those that helped in most of the corpora tried.
USUAL_FOR_WORDS = """
    word word[-1] word[+1] guess[+1] class[+1] word+guess[+1]
    tag[-1]+shape tag[-1]+class tag[-1]+tag[-2] tag[-1]+guess[+1]
"""
FOR_WORDS = f"""{USUAL_FOR_WORDS}
    suffix1 suffix2 suffix3 suffix4 suffix5 prefix1 prefix2 prefix3 prefix4 prefix5
    shape+first suffix1+shape shape+shape[-1] shape+shape[+1]
    suffix1[-1] suffix2[-1] suffix3[-1] suffix2[+1] suffix2+guess[+1]
    word[-2] word[+2] word[-1]+word word+word[+1] guess+word[-1] guess+word[+1]
    class[-1] class[+2] class+guess[+1] guess[+1]+guess[+2]
    tag[-1] tag[-2] tag[-1]+word tag[-1]+suffix1 tag[-2]+word[-1]
    tag[-1]+capital+guess[+1] tag[-1]+tag[-2]+guess
"""
USUAL_FOR_SPANS = """
    opener word word[-1] word[-2] word[-3] word[-4] word[+1] word[+2] class[-1] class[+1]
    guess[-2] shape+first shape+shape[-1] shape+word[-1] shape+word[+1] suffix3
"""
FOR_SPANS = f"""{USUAL_FOR_SPANS}
    suffix2 suffix4 prefix2 prefix3 prefix4 shape+shape[+1] class+shape+first
    opener+word[-1] opener+class opener+shape word[+3] word[-1]+word word+word[+1]
    word[-1]+word[-2] class[-2] class[+2] guess[+1] guess[+1]+guess[+2]
"""
